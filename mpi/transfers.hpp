#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <queue>
#include <unordered_map>
#include <vector>

#include "graph/action.hpp"
#include "transfer.hpp"
#include "transport/transport.hpp"

namespace orrery::core {
class Engine;
}

namespace orrery::mpi {

/// The protocol that carries out send and receive nodes. A state machine with no thread or lock.
///
/// The sender makes an *offer*, which carries small data, or poison, with it. For large data the receiver
/// answers with a *grant* once it has a buffer and a free channel, the most urgent first. So nothing large
/// ever waits in MPI's queues, a sender holds no memory for a receiver that is not ready, and few receives
/// are posted.
class Transfers {
 public:
  explicit Transfers(Transport& transport);
  /// Before the first node.
  void attach(core::Engine& engine) { engine_ = &engine; }

  void on_send_ready(core::Node& node);
  void on_send_staged(core::Node& node, const core::FailurePtr& failure);
  void on_receive_ready(core::Node& node);
  void on_receive_staged(core::Node& node, const core::FailurePtr& failure);
  void on_message(MessageKind kind, int peer, Reader message);
  /// Gives out the free channels.
  void grant();

  bool is_open() const { return open_nodes_ != 0; }
  bool is_moving() const { return moving_ != 0; }
  /// Any thread may call it.
  void count(Statistics& statistics) const;

 private:
  enum class Form : std::uint8_t { attached, on_request, poison, unwritten };
  struct Offer {
    Form form;
    std::uint64_t bytes;
    std::uint64_t signature;
    int host;
    Bytes shape;  ///< Of data whose size may vary.
    Bytes attachment;
  };
  /// The node and its offer meet here, in either order.
  struct Incoming {
    core::Node* node = nullptr;
    std::optional<Offer> offer;
    int channel = refused;
    Bytes packed;  ///< For a home that is not packed.
  };
  struct Outgoing {
    core::Node* node;
    int channel = refused;
    Bytes packed;
  };
  struct IsLessUrgent {
    bool operator()(const core::Node* a, const core::Node* b) const {
      return a->priority != b->priority ? a->priority < b->priority : a->serial > b->serial;
    }
  };
  static constexpr int refused = -1;

  void offer(core::Node& node, const core::FailurePtr& failure);
  void match(core::Node& node, const Offer& offer);
  void on_grant(const TransferKey& key, int channel);
  void answer(const TransferKey& key, int channel);
  /// Begins to time a payload. The result ends that, and records it if it had the link to itself.
  std::function<void()> time_payload(const Offer& offer);
  void end_receive(core::Node& node, const core::FailurePtr& failure);
  void end(core::Node& node, const core::FailurePtr& failure);

  Transport& transport_;
  core::Engine* engine_ = nullptr;
  std::unordered_map<TransferKey, Incoming, TransferKey::Hasher> incoming_;
  std::unordered_map<TransferKey, Outgoing, TransferKey::Hasher> outgoing_;
  std::priority_queue<core::Node*, std::vector<core::Node*>, IsLessUrgent> awaiting_channel_;
  std::vector<int> free_channels_;
  std::size_t open_nodes_ = 0;
  std::size_t moving_ = 0;
  std::uint64_t moves_begun_ = 0;
  std::atomic<std::uint64_t> messages_sent_{0};
  std::atomic<std::uint64_t> bytes_sent_{0};
};

}  // namespace orrery::mpi

#pragma once

#include <atomic>
#include <unordered_map>

#include "fanout.hpp"
#include "line.hpp"

namespace orrery::mpi {

/// Carries out send nodes. A state machine with no thread or lock.
///
/// It makes an *offer*, which carries small data, or poison, with it. Large data waits for the receiver's
/// *grant*. So nothing large ever waits in MPI's queues, and a sender holds no memory for a receiver that is
/// not ready.
class Outbox {
 public:
  Outbox(Line& line, Fanout& fanout) : line_{line}, fanout_{fanout} {}

  void on_ready(core::Node& node);
  void on_staged(core::Node& node, const core::FailurePtr& failure);
  void on_grant(int peer, Grant grant);
  /// Fails every send with the line's deadlock. No payload may be moving.
  void give_up();

  /// Any thread may call it.
  void count(Statistics& statistics) const;

 private:
  struct Outgoing {
    core::Node* node;
    Grant grant{};
    Bytes packed;  ///< For a home that is not packed.
  };

  void offer(core::Node& node, Form form, const core::FailurePtr& failure, bool awaits_grant);
  void send(const TransferKey& key, std::span<const std::byte> payload, bool from_device);

  Line& line_;
  Fanout& fanout_;
  std::unordered_map<TransferKey, Outgoing, TransferKey::Hasher> outgoing_;
  std::atomic<std::uint64_t> messages_sent_{0};
  std::atomic<std::uint64_t> bytes_sent_{0};
  std::atomic<std::uint64_t> bytes_from_device_{0};
};

}  // namespace orrery::mpi

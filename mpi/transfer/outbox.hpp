#pragma once

#include <atomic>
#include <deque>
#include <unordered_map>

#include "transfer/broadcast_tree.hpp"
#include "transfer/transfer_state.hpp"

namespace orrery::mpi {

/// Carries out send nodes. A state machine with no thread or lock.
///
/// It posts an *RTS* (request to send), which carries small data, or poison, with it. Large data waits for
/// the receiver's *CTS* (clear to send). So nothing large ever waits in MPI's queues, and a sender holds no
/// memory for a receiver that is not ready. For a rank of the same host, the RTS carries a lease on the
/// data's block instead, if that lies in shared memory.
///
/// Programs count on a message's send to end before its receive is posted. So if the CTS is late, a message
/// is *detached*: it is copied, within a budget, and its node ends.
class Outbox {
 public:
  Outbox(TransferState& shared, BroadcastTree& broadcast_tree)
      : shared_{shared}, broadcast_tree_{broadcast_tree}, bytes_sent_to_(shared.transport.position().ranks) {}

  void set_detach_budget(std::size_t bytes) { detach_budget_ = bytes; }

  void on_ready(core::Node& node);
  void on_staged(core::Node& node, const core::FailurePtr& failure);
  void on_cts(Rank peer, Cts cts);
  /// Call it at each step.
  void detach_late_messages();
  bool has_detached() const { return detached_bytes_ != 0; }

  /// Fails every send with the shared state's deadlock. No payload may be moving.
  void give_up();

  // Any thread may call these.
  void count(Statistics& statistics) const;
  std::vector<std::uint64_t> bytes_sent() const { return {bytes_sent_to_.begin(), bytes_sent_to_.end()}; }

 private:
  struct Outgoing {
    core::Node* node;  ///< Null once it is detached.
    std::size_t bytes;
    bool is_lent;
    std::optional<Cts> cts;
    bool is_detaching = false;
    Bytes packed;  ///< Unless it is sent from where it lies.
  };
  struct Lingering {
    TransferKey key;
    double since;
  };

  bool can_attach(const core::Node& node, std::size_t bytes);
  bool may_lend(const core::Node& node) const;
  /// The data is on the host. If its block is not a shared one, it goes by a rendezvous.
  void lend(core::Node& node);
  void rts_failure(core::Node& node, const core::FailurePtr& failure);
  void rts(core::Node& node, Form form, std::size_t bytes, bool awaits_cts,
           std::span<const std::byte> attachment = {});
  void detach(Outgoing& outgoing);
  void send(const TransferKey& key, std::span<const std::byte> payload,
            core::DeviceStager* pinned_on = nullptr);
  void end(const TransferKey& key);

  TransferState& shared_;
  BroadcastTree& broadcast_tree_;
  std::unordered_map<TransferKey, Outgoing, TransferKey::Hasher> outgoing_;
  std::unordered_map<int, std::uint32_t> tagged_rts_messages_to_;
  /// Messages that may come to be detached, the oldest first.
  std::deque<Lingering> lingering_;
  std::size_t detach_budget_ = 0;
  std::size_t detached_bytes_ = 0;
  std::atomic<std::uint64_t> messages_sent_{0};
  std::vector<std::atomic<std::uint64_t>> bytes_sent_to_;
  std::atomic<std::uint64_t> bytes_from_device_{0};
};

}  // namespace orrery::mpi

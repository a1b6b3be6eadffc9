#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <queue>
#include <unordered_map>
#include <vector>

#include "transfer/broadcast_tree.hpp"
#include "transfer/matcher.hpp"
#include "transfer/rts.hpp"
#include "transfer/transfer_state.hpp"

namespace orrery::mpi {

/// Carries out receive nodes. A state machine with no thread or lock.
///
/// It answers an RTS of large data with a CTS once it has a buffer and a free channel, the most urgent
/// first. So few receives are ever posted.
class Inbox {
 public:
  Inbox(TransferState& shared, BroadcastTree& broadcast_tree);

  void on_ready(core::Node& node);
  void on_staged(core::Node& node, const core::FailurePtr& failure);
  /// With null, the payload goes through the host.
  void on_device_block(core::Node& node, std::byte* block);
  void on_rts(Rts rts);
  void on_route(Reader message);
  void set_translator(SpaceTranslator translator) { matcher_.set_translator(std::move(translator)); }
  /// Gives out the free channels.
  void clear_to_send();
  /// The receives of messages that are ready, and have no RTS.
  std::size_t unmatched_messages() const { return matcher_.message_receives(); }
  /// Fails every receive with the shared state's deadlock. No payload may be moving.
  void give_up();

  /// An RTS that no receive has taken yet, in words; empty if there is none.
  std::string unclaimed_rts() const;
  /// Call it when no receive is pending, so that a later one cannot take such an RTS for its own.
  void forget_rts_messages();

  /// Any thread may call it.
  void count(Statistics& statistics) const;

 private:
  /// The node and its RTS meet here, in either order.
  struct Incoming {
    core::Node* node = nullptr;
    std::optional<Rts> rts;
    int channel = no_channel;
    bool is_in_lane = false;
    /// The shared block that has the contents.
    std::byte* leased = nullptr;
    std::optional<Bytes> packed;  ///< Unless it lands in place.
  };
  /// A payload on its way. Its route, if it has one, may come before or after it.
  struct Landing {
    core::Node* node = nullptr;
    std::span<std::byte> buffer;
    bool is_on_device = false;
    int messages_to_come = 0;
    std::vector<Stop> route;
  };
  struct IsLessUrgent {
    bool operator()(const core::Node* a, const core::Node* b) const {
      return a->priority != b->priority ? a->priority < b->priority : a->serial > b->serial;
    }
  };

  using Queue = std::priority_queue<core::Node*, std::vector<core::Node*>, IsLessUrgent>;
  /// The payloads from one rank of this host. Cores do the copying there, so those that are under way
  /// together all arrive late, and an urgent one with them.
  struct Lane {
    Queue waiting;
    std::size_t bytes_let_through = 0;
  };

  void let_through(Lane& lane);
  void match_tagged(core::Node& node, Rts rts);
  void match(core::Node& node, const Rts& rts);
  void take_poison(core::Node& node, const core::FailurePtr& poison);
  /// Returns false if the block cannot be mapped.
  bool take_lease(core::Node& node, const Rts& rts);
  void use_lease(Incoming& incoming, const core::FailurePtr& failure);
  std::string origin_of(const Rts& rts) const;
  std::string different_sizes(const Rts& rts, std::size_t here) const;
  /// Empty if both ranks mean the same transfer.
  std::string difference(const core::Node& node, const Rts& rts) const;
  core::FailurePtr disagreement(const core::Node& node, const std::string& difference) const;
  static std::span<std::byte> buffer_for(Incoming& incoming);
  void receive(Landing landing, int channel, const RtsHeader& rts);
  void on_arrival(int channel);
  void pass_on(std::span<const std::byte> payload, std::span<const Stop> route);
  void unpack_and_end(core::Node& node);
  void end(core::Node& node, const core::FailurePtr& failure);
  void answer(const TransferKey& key, int channel, bool relays);

  TransferState& shared_;
  BroadcastTree& broadcast_tree_;
  Matcher matcher_;
  std::unordered_map<TransferKey, Incoming, TransferKey::Hasher> incoming_;
  std::unordered_map<int, Lane> lanes_;
  Queue awaiting_channel_;
  std::vector<int> free_channels_;
  std::array<Landing, Transport::channels> landings_;
  std::atomic<std::uint64_t> bytes_shared_{0};
  std::atomic<std::uint64_t> bytes_relayed_{0};
  std::atomic<std::uint64_t> bytes_to_device_{0};
};

}  // namespace orrery::mpi

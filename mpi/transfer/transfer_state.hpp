#pragma once

#include <functional>

#include "data/failures.hpp"
#include "memory/device_stager.hpp"
#include "progress/clock.hpp"
#include "transfer/origins.hpp"
#include "transfer/protocol.hpp"
#include "transfer/wire_form.hpp"
#include "transport/transport.hpp"

namespace orrery::core {
class Recorder;
}

namespace orrery::mpi {

inline const TransferKey& key_of(const core::Node& node) { return node.arguments_as<Transfer>().key; }
inline const WireForm* form_of(const core::Node& node) { return node.arguments_as<Transfer>().form; }

/// The effects that the transfer protocol has on its own rank. The protocol calls nothing else but the
/// transport, so a test can stand in for the engine.
struct LocalRank {
  /// Brings the node's operand to the host. The half that asked is then told through `on_staged`.
  std::function<void(core::Node&)> stage;
  /// Looks for room on the only one of `devices` for a receive. The inbox is then told through
  /// `on_device_block`.
  std::function<void(core::Node&)> stage_on_device;
  std::function<void(core::Node&, const core::FailurePtr&)> complete;
  /// A hint that `stage` will follow.
  std::function<void(core::Datum&)> prefetch;
  /// A payload has had the network to itself, and has taken that many seconds.
  std::function<void(bool on_one_host, std::size_t bytes, double seconds)> record_time;
  /// See `core::HostStager::adopt`.
  std::function<bool(core::Datum&, std::byte* block)> adopt;
  /// Gives data that could not adopt a block one that it may write.
  std::function<void(core::Datum&)> provide_block;
  const core::Failures* failures = nullptr;
  /// Null unless this rank shares memory with its neighbours.
  core::SharedHeap* heap = nullptr;
  /// The accelerators whose memory the transport is given directly. It receives there only if there is one,
  /// since nothing tells yet which of several will use the data.
  std::vector<core::DeviceStager*> devices;
  /// May be null.
  core::Recorder* recorder = nullptr;
  bool is_predicted = false;
};

/// What the two halves of the transfer protocol share.
struct TransferState {
  Transport& transport;
  core::Clock& clock;
  LocalRank local;
  Credits credits;
  Origins origins;
  /// The ranks of this host, in rising order.
  std::vector<Rank> neighbours;
  /// Once set, every transfer fails with it.
  core::FailurePtr deadlock;

  std::size_t open_nodes = 0;
  /// Those whose successors will start when the step lock is released. They count as unfinished until then.
  std::size_t ended_nodes = 0;
  /// Also those that are not ready yet. Any thread may use it.
  std::atomic<std::size_t> unfinished_nodes{0};
  std::atomic<int> awaiting_threads{0};
  /// The open nodes that carry messages. Any thread may read it.
  std::atomic<std::size_t> open_messages{0};
  /// Payloads on their way, and how many there have ever been.
  std::size_t moving = 0;
  std::uint64_t moves_begun = 0;

  bool is_neighbour(Rank rank) const { return std::ranges::binary_search(neighbours, rank); }
  /// Whether the node can use its operand on the host with no call of `LocalRank::stage`.
  bool is_staged(const core::Node& node) const {
    return core::HostStager::is_in_place(node) && !local.failures->check_copies(node);
  }
  void begin_move() {
    ++moving;
    ++moves_begun;
  }
  void begin(const core::Node& node) {
    ++open_nodes;
    if (key_of(node).handle.is_message()) ++open_messages;
  }
  /// Tells the recorder which transfer the node is an end of.
  void record(const core::Node& node, bool is_send, std::uint64_t bytes) const;

  void end(core::Node& node, const core::FailurePtr& failure) {
    --open_nodes;
    if (key_of(node).handle.is_message()) --open_messages;
    local.complete(node, failure);
    ++ended_nodes;
  }
};

inline core::Datum& datum_of(const core::Node& node) { return *node.operands[0].datum; }

}  // namespace orrery::mpi

#pragma once

#include <optional>

#include "engine/engine.hpp"
#include "transfer/protocol.hpp"
#include "transfer/wire_form.hpp"
#include "transport/transport.hpp"

namespace orrery::mpi {

inline const TransferKey& key_of(const core::Node& node) { return node.arguments_as<Transfer>().key; }
inline const WireForm* form_of(const core::Node& node) { return node.arguments_as<Transfer>().form; }

/// What the two halves of the transfer protocol share.
struct TransferState {
  Transport& transport;
  core::Engine* engine = nullptr;
  /// The accelerator whose memory the transport is given directly, if there is one.
  std::optional<std::size_t> device;
  Credits credits;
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
    engine->complete(node, failure);
    ++ended_nodes;
  }
};

inline core::Datum& datum_of(const core::Node& node) { return *node.operands[0].datum; }

}  // namespace orrery::mpi

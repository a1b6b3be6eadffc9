#pragma once

#include <optional>

#include "engine/engine.hpp"
#include "protocol.hpp"
#include "transport/transport.hpp"

namespace orrery::mpi {

/// What the two halves of the transfer protocol share.
struct Line {
  Transport& transport;
  core::Engine* engine = nullptr;
  /// The accelerator whose memory the transport is given directly, if there is one.
  std::optional<std::size_t> device;
  Credits credits;
  /// Once set, every transfer fails with it.
  core::FailurePtr deadlock;

  std::size_t open_nodes = 0;
  /// Payloads on their way, and how many there have ever been.
  std::size_t moving = 0;
  std::uint64_t moves_begun = 0;

  void begin_move() {
    ++moving;
    ++moves_begun;
  }
  void end(core::Node& node, const core::FailurePtr& failure) {
    --open_nodes;
    engine->complete(node, failure);
  }
};

inline const TransferKey& key_of(const core::Node& node) { return node.arguments_as<Transfer>().key; }
inline core::Datum& datum_of(const core::Node& node) { return *node.operands[0].datum; }

/// The datum's packed form on the host, or else `scratch`, resized for it.
inline std::span<std::byte> packed_form(const core::Datum& datum, Bytes& scratch) {
  if (std::byte* packed = datum.host) return {packed, datum.bytes};
  scratch.resize(datum.bytes);
  return scratch;
}

}  // namespace orrery::mpi

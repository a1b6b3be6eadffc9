#pragma once

#include <cstdint>
#include <vector>

#include "node/node.hpp"

namespace orrery::core {

/// The nodes that the next use of a handle must follow. It belongs to the submitter: workers never touch it.
struct Order {
  NodeRef writer;
  /// Since that writer: nodes that all read, or all commute.
  std::vector<NodeRef> readers;
  bool readers_commute = false;
  /// Some node has opted out of the order, so since then all take turns.
  bool is_loose = false;
  /// The newest node that has the handle as an operand, and the position of that operand.
  std::uint64_t newest_user = 0;
  std::size_t newest_operand = 0;
  /// The newest node that discards the contents.
  std::uint64_t newest_discard = 0;
  /// The nodes that have opted out.
  std::vector<NodeRef> unordered;
};

/// How many nodes have the handle, and which are waiting. It belongs to `CommuteArbiter`.
struct Turn {
  int writers = 0;
  int readers = 0;
  NodeList waiting;
};

}  // namespace orrery::core

#pragma once

#include <cstdint>
#include <vector>

#include "graph/node.hpp"

namespace orrery::core {

/// The nodes that the next use of a handle must follow. It belongs to the submitter: workers never touch it.
struct Order {
  NodeRef writer;
  /// Since that writer: nodes that all read, or all commute.
  std::vector<NodeRef> readers;
  bool readers_commute = false;
  /// The newest node that has the handle as an operand, and the position of that operand.
  std::uint64_t newest_user = 0;
  std::size_t newest_operand = 0;
};

/// Which commuting task has the handle, and which are waiting. It belongs to `Exclusion`.
struct Turn {
  bool taken = false;
  NodeList waiting;
};

}  // namespace orrery::core

#pragma once

#include <cstdint>

#include "node/action.hpp"

namespace orrery::core {

/// The arguments of a node that stands for a counting event in the graph, until that is reached.
struct Gate {
  const char* noun;
  std::uint64_t number;
  /// The task that is to reach it, if one has been submitted.
  NodeRef source;

  static Awaited awaits(const Node& node);
  /// Null if the node is no gate.
  static const Gate* of(const Node& node);
};

}  // namespace orrery::core

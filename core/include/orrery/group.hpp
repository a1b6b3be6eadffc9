#pragma once

#include <vector>

namespace orrery {

/// The workers of a group, by their positions in `Machine::workers`.
struct Members {
  std::vector<int> workers;
  /// Disjoint sets of the group's CPU workers. Only the first of each takes the group's tasks, and it runs
  /// the parallel ones with the others.
  std::vector<std::vector<int>> teams;
};

}  // namespace orrery

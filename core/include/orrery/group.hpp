#pragma once

#include <vector>

namespace orrery {

/// The workers of a scheduling group, for `Runtime::add_group` and `Runtime::change_group`. Those calls throw
/// `UsageError` if the members break the rules below.
struct Members {
  /// The members, as indexes into `Machine::workers`. A worker may be in several groups.
  std::vector<int> workers;
  /// Optional teams for parallel tasks: disjoint, non-empty sets of the CPU workers in `workers`. Only the
  /// first worker of each team takes the group's tasks. It runs a parallel task as member 0, together with
  /// the rest of its team.
  std::vector<std::vector<int>> teams;
};

}  // namespace orrery

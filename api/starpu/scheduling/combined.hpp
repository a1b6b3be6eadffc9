#pragma once

#include <vector>

namespace orrery::starpu {

/// A group that is made on first use, and lasts until shutdown. If `is_team`, the workers are CPU workers,
/// and run each parallel task together.
int group_for(const std::vector<int>& workers, bool is_team);
/// Null unless it is a combined worker.
const std::vector<int>* members_of_combined(int id);

}  // namespace orrery::starpu

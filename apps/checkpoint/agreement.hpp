#pragma once

#include <functional>
#include <string>
#include <vector>

#include <orrery/runtime.hpp>

namespace orrery::checkpoint {

/// Collective. Runs a step, which must not wait for other ranks, and returns each rank's result. If it throws
/// on any rank, all throw the same Damage, or else CheckpointError.
std::vector<std::string> on_every_rank(Runtime& runtime, const std::function<std::string()>& step);

/// Likewise, for a step of rank 0 alone.
std::string on_rank_0(Runtime& runtime, const std::function<std::string()>& step);

}  // namespace orrery::checkpoint

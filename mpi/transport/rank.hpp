#pragma once

#include "support/id.hpp"

namespace orrery::mpi {

/// A process, by its position in the runtime's communicator.
using Rank = core::Id<struct RankTag>;

/// As the destination of a copy, or the place of a task.
inline constexpr Rank every_rank{-1};

}  // namespace orrery::mpi

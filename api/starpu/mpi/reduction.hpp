// Reductions across ranks. Each rank reduces into its own handle, and those are combined at the owner.
#pragma once

#include "mpi/world.hpp"

namespace orrery::starpu {

/// A task on that rank is about to reduce into the data.
void contribute(World& ranks, const Communicator& within, Registration& target, int rank);

/// If there are contributions, their ranks send them straight to the owner.
void end_reduction(World& ranks, Registration& target, int priority);
void end_all_reductions(World& ranks);

}  // namespace orrery::starpu

#pragma once

#include <mpi.h>

namespace orrery::scalapack {

/// Waits for the other ranks of a grid to come with a large call too. They may never come: they may lack this
/// library, or find the call small. So it uses no collective, which could not be withdrawn, and gives up
/// after a while. All ranks that call it get the same answer, however late they are. After one failure, all
/// later meetings of that grid fail at once.
bool meet(MPI_Comm grid);

}  // namespace orrery::scalapack

#pragma once

#include <mpi.h>

#include <cstddef>

namespace orrery::scalapack {

/// The grid's part of the job's ranks. The rest may be on the same hosts, in grids of their own.
double share_of_job(MPI_Comm grid);

/// Collective. Whether every rank can take so many more bytes of memory, within what its host has available
/// and its control group allows, and can map `unused_bytes` beside them.
bool has_room(MPI_Comm grid, std::size_t bytes, std::size_t unused_bytes);

}  // namespace orrery::scalapack

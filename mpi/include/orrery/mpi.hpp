#pragma once

#include <mpi.h>

#include <orrery/cluster.hpp>
#include <orrery/export.hpp>

namespace orrery::mpi {

/// Returns a cluster of the ranks of one of the program's communicators. It is collective over `ranks`.
/// Orrery uses a duplicate of the communicator, so the program may go on using the original, or free it.
/// @throws UsageError If `ranks` is `MPI_COMM_NULL` or an inter-communicator, if MPI is not initialised or
///   has been finalised, if the caller is a forked child of a rank, or if the thread level is below
///   `MPI_THREAD_SERIALIZED` and the caller is not the thread that initialised MPI.
ORRERY_API Cluster communicator(MPI_Comm ranks);

}  // namespace orrery::mpi

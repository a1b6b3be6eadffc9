#pragma once

#include <mpi.h>

#include <orrery/cluster.hpp>
#include <orrery/export.hpp>

namespace orrery::mpi {

/// The ranks of one of the program's communicators; every one of them must call it. Orrery talks on a
/// duplicate, so the program may go on using the original, or free it.
ORRERY_API Cluster communicator(MPI_Comm ranks);

}  // namespace orrery::mpi

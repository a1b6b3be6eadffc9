#pragma once

#include <mpi.h>

#include "server.hpp"

namespace orrery::scalapack {

using Serve = decltype(&orrery_scalapack_serve);

/// Collective. Opens the library that serves calls, if every rank can, and has room to start a runtime for
/// this call. Otherwise it returns null on all ranks.
Serve open_server(MPI_Comm grid, const Call& call);

}  // namespace orrery::scalapack

// The program's own ScaLAPACK and BLACS.
#pragma once

#include <optional>

#include "server.hpp"

namespace orrery::scalapack {

/// ScaLAPACK's definition of a symbol, wherever the program has loaded it. If there is none, it ends the job.
void* original(const char* symbol);

/// This process's place in a BLACS grid, or nothing if it is outside. The seat has no communicator yet.
std::optional<Seat> seat_in(int context);
/// BLACS's own communicator, of all the grid.
MPI_Comm communicator_of(int context);

}  // namespace orrery::scalapack

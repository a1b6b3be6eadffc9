// ScaLAPACK ships no header.
#pragma once

#include <mpi.h>

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
MPI_Comm Cblacs2sys_handle(int system_context);
// NOLINTEND(readability-identifier-naming)
}

namespace orrery::scalapack {

/// BLACS's own communicator, of all the grid.
inline MPI_Comm communicator_of(int context) {
  constexpr int of_the_grid = 10;
  int system_context = 0;
  Cblacs_get(context, of_the_grid, &system_context);
  return Cblacs2sys_handle(system_context);
}

}  // namespace orrery::scalapack

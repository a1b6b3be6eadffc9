// ScaLAPACK ships no header.
#pragma once

#include <mpi.h>

#include <orrery/scalapack.hpp>

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
MPI_Comm Cblacs2sys_handle(int system_context);
// NOLINTEND(readability-identifier-naming)
}

namespace orrery::scalapack {

/// A BLACS grid, and this process's place in it.
struct Seat : linalg::GridPosition {
  explicit Seat(int blacs_context) : context{blacs_context} {
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
  }

  /// BLACS's own, of all the grid.
  MPI_Comm communicator() const {
    constexpr int of_the_grid = 10;
    int system_context = 0;
    Cblacs_get(context, of_the_grid, &system_context);
    return Cblacs2sys_handle(system_context);
  }

  int context;
};

}  // namespace orrery::scalapack

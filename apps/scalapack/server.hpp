// What the preloaded library hands to the one that it opens for a large call.
#pragma once

#include <mpi.h>

#include <cstdint>

namespace orrery::scalapack {

enum class Routine : std::uint8_t { pspotrf, pdpotrf, psgemm, pdgemm };

/// A call's arguments, by ScaLAPACK's names. A factorisation has only `c`, with its triangle as the letter,
/// and three equal dimensions.
struct Call {
  struct Operand {
    void* local = nullptr;
    const int* descriptor = nullptr;
    /// These count from 1.
    int row = 0;
    int col = 0;
    char letter = 'N';
  };

  Routine routine;
  int m;
  int n;
  int k;
  double alpha = 0;
  double beta = 0;
  Operand a;
  Operand b;
  Operand c;
};

/// The BLACS grid of a call's result, and this process's place in it.
struct Seat {
  int context;
  int rows;
  int cols;
  int row;
  int col;
  MPI_Comm communicator;
};

}  // namespace orrery::scalapack

/// Collective over the grid. Returns false on all ranks, with the arrays untouched, if the call must go on to
/// ScaLAPACK.
extern "C" bool orrery_scalapack_serve(const orrery::scalapack::Call& call,
                                       const orrery::scalapack::Seat& seat);

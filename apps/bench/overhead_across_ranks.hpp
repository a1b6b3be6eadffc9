// The stencil with one core a rank, where rank r owns column r.
#pragma once

#include <mpi.h>

#include "overhead.hpp"

namespace orrery::bench {

/// Collective. `runner.stencil` starts from a barrier, and leaves no MPI call open.
template <class Runner>
void report_overhead_across_ranks(Runner& runner) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int samples = 1;
  const double metg = metg_seconds([&](int work) {
    StencilPoint point = measure_stencil(runner, ranks, work, rank, samples);
    MPI_Bcast(&point, sizeof point, MPI_BYTE, 0, MPI_COMM_WORLD);
    // Runs of seconds are steady enough.
    samples = point.task_seconds * stencil_steps < 0.5 ? 5 : 1;
    return point;
  });
  if (rank == 0) std::printf("{\"ranks\":%d,\"metg_us\":%.3f}\n", ranks, 1e6 * metg);
}

}  // namespace orrery::bench

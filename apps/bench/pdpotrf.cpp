// bench_pdpotrf N BLOCK P Q REPEAT: ScaLAPACK's Cholesky of the matrix that `orrery cholesky --n N`
// generates.

#include <mpi.h>

#include <cmath>
#include <cstdio>
#include <limits>
#include <string>

#include "../cli/generated.hpp"
#include "scalapack.hpp"

namespace {

int run(int n, int block, int p, int q, int repeat) {
  const orrery::bench::BlacsGrid grid{p, q};
  orrery::bench::ScalapackMatrix A{grid, n, n, block};
  double best = std::numeric_limits<double>::infinity();
  for (int attempt = 0; attempt < repeat; ++attempt) {
    A.for_each(
        [n](int row, int col, double& entry) { entry = orrery::cli::positive_definite_entry(n, row, col); });
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (A.potrf() != 0) return 1;
    MPI_Barrier(MPI_COMM_WORLD);
    best = std::min(best, MPI_Wtime() - start);
  }
  double logdet = 0;
  A.for_each([&](int row, int col, double entry) { logdet += row == col ? 2 * std::log(entry) : 0; });
  MPI_Allreduce(MPI_IN_PLACE, &logdet, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (grid.row == 0 && grid.col == 0) {
    std::printf("{\"gflops\":%.2f,\"logdet\":%.15g}\n", std::pow(n, 3) / 3 / best / 1e9, logdet);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6) return std::fputs("usage: bench_pdpotrf N BLOCK P Q REPEAT\n", stderr), 2;
  MPI_Init(&argc, &argv);
  const int status =
      run(std::stoi(argv[1]), std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[4]), std::stoi(argv[5]));
  MPI_Finalize();
  return status;
}

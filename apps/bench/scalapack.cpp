// bench_scalapack cholesky|gemm N BLOCK P Q REPEAT: ScaLAPACK on the matrices that `orrery` generates.

#include "scalapack.hpp"

#include <mpi.h>

#include <cstdio>
#include <stdexcept>
#include <string>

#include <orrery/test_matrices.hpp>

#include "rates.hpp"

namespace {

using namespace orrery::bench;
using namespace orrery::linalg;

template <class Work>
double seconds_on_all_ranks(Work work) {
  MPI_Barrier(MPI_COMM_WORLD);
  return seconds_of([&] {
    work();
    MPI_Barrier(MPI_COMM_WORLD);
  });
}

/// Of `term(row, col, entry)` over the whole matrix.
template <class Term>
double sum(ScalapackMatrix& A, Term term) {
  long double total = 0;
  A.for_each([&](int row, int col, double entry) { total += term(row, col, entry); });
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_LONG_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return static_cast<double>(total);
}

std::string cholesky(const BlacsGrid& grid, int n, int block, int repeat) {
  ScalapackMatrix A{grid, n, n, block};
  const double seconds = least_of(repeat, [&] {
    A.for_each([n](int row, int col, double& entry) { entry = positive_definite_entry(n, row, col); });
    return seconds_on_all_ranks([&] {
      if (A.potrf() != 0) throw std::runtime_error{"pdpotrf has failed"};
    });
  });
  return cholesky_report(n, seconds, sum(A, [](int row, int col, double entry) {
                           return row == col ? 2 * std::log(entry) : 0;
                         }));
}

std::string gemm(const BlacsGrid& grid, int n, int block, int repeat) {
  ScalapackMatrix A{grid, n, n, block};
  ScalapackMatrix B{grid, n, n, block};
  ScalapackMatrix C{grid, n, n, block};
  A.for_each([](int row, int col, double& entry) { entry = random_entry(Stream::a, row, col); });
  B.for_each([](int row, int col, double& entry) { entry = random_entry(Stream::b, row, col); });
  const double seconds =
      least_of(repeat, [&] { return seconds_on_all_ranks([&] { C.gemm(1, A, 'N', B, 'N', 0); }); });
  return gemm_report(n, seconds, std::sqrt(sum(C, [](int, int, double entry) { return entry * entry; })));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 7) return std::fputs("usage: bench_scalapack cholesky|gemm N BLOCK P Q REPEAT\n", stderr), 2;
  MPI_Init(&argc, &argv);
  {
    const BlacsGrid grid{std::stoi(argv[4]), std::stoi(argv[5])};
    const auto run = std::string{argv[1]} == "gemm" ? gemm : cholesky;
    const std::string report = run(grid, std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[6]));
    if (grid.row == 0 && grid.col == 0) std::puts(report.c_str());
  }
  MPI_Finalize();
}

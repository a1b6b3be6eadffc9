// bench_scalapack JOB [Mx]N BLOCK P Q REPEAT: ScaLAPACK on the matrices that `orrery` generates. The job is
// cholesky, complex_cholesky, lu, qr, inverse, gemm, eigh or complex_eigh.

#include "scalapack.hpp"

#include <mpi.h>

#include <cstdio>
#include <functional>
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
template <class T, class Term>
double sum(ScalapackMatrix<T>& A, Term term) {
  long double total = 0;
  A.for_each([&](int row, int col, T entry) { total += term(row, col, entry); });
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_LONG_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return static_cast<double>(total);
}

/// The fastest of the runs of a routine that overwrites `entry(row, col)`.
template <class T>
double seconds_in_place(ScalapackMatrix<T>& A, const auto& routine, int repeat, const auto& entry) {
  return least_of(repeat, [&] {
    A.for_each([&](int row, int col, T& value) { value = entry(row, col); });
    return seconds_on_all_ranks([&] {
      if (std::invoke(routine, A) != 0) throw std::runtime_error{"the routine has failed"};
    });
  });
}

template <class T>
double log_of_diagonal(ScalapackMatrix<T>& A) {
  return sum(A, [](int row, int col, T entry) { return row == col ? std::log(std::abs(entry)) : 0; });
}

template <class T>
std::string cholesky(const BlacsGrid& grid, int n, int block, int repeat) {
  ScalapackMatrix<T> A{grid, n, n, block};
  const double seconds = seconds_in_place(A, &ScalapackMatrix<T>::potrf, repeat, [n](int row, int col) {
    return positive_definite_number<T>(n, row, col);
  });
  return cholesky_report(n, is_complex<T> ? seconds / 4 : seconds, 2 * log_of_diagonal(A));
}

std::string factor(const BlacsGrid& grid, bool is_qr, int m, int n, int block, int repeat) {
  ScalapackMatrix A{grid, m, n, block};
  const double seconds =
      seconds_in_place(A, is_qr ? &ScalapackMatrix<>::geqrf : &ScalapackMatrix<>::getrf, repeat,
                       [](int row, int col) { return random_entry(Stream::a, row, col); });
  return factors_report(is_qr, m, n, seconds, log_of_diagonal(A));
}

std::string inverse(const BlacsGrid& grid, int n, int block, int repeat) {
  ScalapackMatrix A{grid, n, n, block};
  const double seconds = seconds_in_place(A, &ScalapackMatrix<>::trtri, repeat, [n](int row, int col) {
    return row >= col ? positive_definite_entry(n, row, col) : 0;
  });
  return inverse_report(n, seconds, std::sqrt(sum(A, [](int, int, double entry) { return entry * entry; })));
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

template <class T>
std::string eigh(const BlacsGrid& grid, int n, int block, int repeat) {
  ScalapackMatrix<T> A{grid, n, n, block};
  ScalapackMatrix<T> Z{grid, n, n, block};
  std::vector<double> values(n);
  const double seconds = seconds_in_place(
      A, [&](ScalapackMatrix<T>& matrix) { return matrix.heevd(values, Z); }, repeat,
      [n](int row, int col) { return positive_definite_number<T>(n, row, col); });
  double logdet = 0;
  for (const double value : values) logdet += std::log(value);
  // The reduction, divide and conquer, and the transformation have 14 times the flops of Cholesky.
  return cholesky_report(n, seconds / (is_complex<T> ? 56 : 14), logdet);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 7) return std::fputs("usage: bench_scalapack JOB [Mx]N BLOCK P Q REPEAT\n", stderr), 2;
  MPI_Init(&argc, &argv);
  {
    const BlacsGrid grid{std::stoi(argv[4]), std::stoi(argv[5])};
    const std::string job = argv[1];
    const std::string sizes = argv[2];
    const int n = std::stoi(sizes.substr(sizes.find('x') + 1));
    const int block = std::stoi(argv[3]);
    const int repeat = std::stoi(argv[6]);
    const auto run = job == "gemm"           ? gemm
                     : job == "eigh"         ? eigh<double>
                     : job == "complex_eigh" ? eigh<std::complex<double>>
                     : job == "inverse"      ? inverse
                     : job == "cholesky"     ? cholesky<double>
                                             : cholesky<std::complex<double>>;
    const std::string report = job == "lu" || job == "qr"
                                   ? factor(grid, job == "qr", std::stoi(sizes), n, block, repeat)
                                   : run(grid, n, block, repeat);
    if (grid.row == 0 && grid.col == 0) std::puts(report.c_str());
  }
  MPI_Finalize();
}

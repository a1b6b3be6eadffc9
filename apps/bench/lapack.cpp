// bench_lapack cholesky|lu|gemm N REPEAT: OpenBLAS, on its own threads, with the matrices that `orrery`
// generates.

#include <cblas.h>

#include <cstdio>
#include <stdexcept>
#include <vector>

#include "rates.hpp"

extern "C" void dpotrf_(const char* triangle, const blasint* n, double* a, const blasint* lda, blasint* info,
                        std::size_t);
extern "C" void dgetrf_(const blasint* m, const blasint* n, double* a, const blasint* lda, blasint* pivots,
                        blasint* info);

namespace {

using namespace orrery::bench;

std::string cholesky(blasint n, int repeat) {
  std::vector<double> a(static_cast<std::size_t>(n) * n);
  const double seconds = least_of(repeat, [&] {
    generate_lower_positive_definite(a.data(), n);
    return seconds_of([&] {
      blasint info = 0;
      dpotrf_("L", &n, a.data(), &n, &info, 1);
      if (info != 0) throw std::runtime_error{"dpotrf has failed"};
    });
  });
  return cholesky_report(n, seconds, logdet_of_factor(a.data(), n));
}

std::string lu(blasint n, int repeat) {
  std::vector<double> a(static_cast<std::size_t>(n) * n);
  std::vector<blasint> pivots(n);
  const double seconds = least_of(repeat, [&] {
    generate(a.data(), n, orrery::linalg::Stream::a);
    return seconds_of([&] {
      blasint info = 0;
      dgetrf_(&n, &n, a.data(), &n, pivots.data(), &info);
      if (info != 0) throw std::runtime_error{"dgetrf has failed"};
    });
  });
  return factors_report(false, n, n, seconds, logdet_of_factor(a.data(), n) / 2);
}

std::string gemm(blasint n, int repeat) {
  std::vector<double> a(static_cast<std::size_t>(n) * n);
  std::vector<double> b(a.size());
  std::vector<double> c(a.size());
  generate(a.data(), n, orrery::linalg::Stream::a);
  generate(b.data(), n, orrery::linalg::Stream::b);
  const double seconds = least_of(repeat, [&] {
    return seconds_of([&] {
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, b.data(), n, 0,
                  c.data(), n);
    });
  });
  return gemm_report(n, seconds, frobenius_norm(c.data(), n));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return std::fputs("usage: bench_lapack cholesky|lu|gemm N REPEAT\n", stderr), 2;
  const std::string job = argv[1];
  const auto run = job == "gemm" ? gemm : job == "lu" ? lu : cholesky;
  std::puts(run(std::stoi(argv[2]), std::stoi(argv[3])).c_str());
}

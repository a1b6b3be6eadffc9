// bench_inverse N REPEAT: Orrery's inverse of a triangle, which the command does not have.

#include <cstdio>

#include <orrery/linalg.hpp>

#include "rates.hpp"

int main(int argc, char** argv) {
  using namespace orrery;
  if (argc != 3) return std::fputs("usage: bench_inverse N REPEAT\n", stderr), 2;
  Runtime rt{mpi::world()};
  const std::int64_t n = std::stoll(argv[1]);
  auto A = linalg::make_matrix<double>(rt, {n, n});
  const double seconds = bench::least_of(std::stoi(argv[2]), [&] {
    A.generate([n](auto i, auto j) { return linalg::positive_definite_entry(n, i, j); }, Tiles::lower);
    rt.wait();
    return bench::seconds_of([&] {
      linalg::triangular_inverse(A.lower());
      rt.wait();
    });
  });
  const double norm = linalg::norm(A.lower());
  if (rt.rank() == 0) std::puts(bench::inverse_report(n, seconds, norm).c_str());
}

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <orrery/linalg.hpp>

using Tile = orrery::Matrix<double>;
using Sum = orrery::Scalar<double>;

// A kind of task. Its order, its rank and its messages follow from the access modes.
constexpr orrery::Codelet<orrery::In<Tile>, orrery::InOut<Sum>> add_trace{
    .name = "add_trace", .cpu = [](auto tile, auto sum) {
      for (int i = 0; i < tile.rows; ++i) *sum += tile(i, i);
    }};

int main() {
  orrery::Runtime rt{orrery::mpi::world()};
  const int n = 2000;
  orrery::TiledMatrix<double> A{rt, {n, n}, {250, 250}, orrery::linalg::choose_grid(rt.ranks())};
  A.generate([](auto i, auto j) { return std::min(i, j) + 1; });  // Its factor is all ones.

  double start = 0;
  const auto sum = rt.borrow(orrery::ScalarView<double>{&start}, {.owner = 0});
  orrery::linalg::cholesky(A);  // Only submits tasks.
  for (int k = 0; k < A.tiles().rows; ++k) rt.submit(add_trace(A(k, k), sum));
  rt.wait();  // If a task failed, this throws on every rank.

  const double trace = rt.get(sum);
  if (rt.rank() == 0) std::printf("trace(L) = %g\n", trace);
  return std::abs(trace - n) < 1e-6 ? 0 : 1;
}

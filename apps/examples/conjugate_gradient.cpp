// Solves A x = (1, ..., 1) by conjugate gradients, on CPUs or GPUs. A has 4 on its diagonal, and -1 at the
// distances 1 and `side` from it, as Poisson's equation has on a grid. The vectors are dealt to the ranks in
// parts. The scalars are handles too, so that an iteration can be recorded and replayed.

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include <orrery/orrery.hpp>

#include "conjugate_gradient_cuda.hpp"

namespace {

using namespace orrery;
using Values = Vector<double>;
using Number = Scalar<double>;

constexpr std::int64_t side = 40;
constexpr std::int64_t order = side * side;
constexpr double tolerance = 1e-8;

constexpr Codelet<double, Out<Values>> fill{
    .name = "fill", .cpu = [](double value, auto x) { std::ranges::fill(x, value); }, .cuda = fill_cuda};

/// y = A x, for the rows that match x's entries from `first` on. The entries around those are its halos.
constexpr Codelet<std::int64_t, std::int64_t, In<Values>, Out<Values>> multiply{
    .name = "multiply",
    .cpu =
        [](std::int64_t distance, std::int64_t first, auto x, auto y) {
          for (std::int64_t i = 0; i < y.size; ++i) y[i] = row_times(distance, x, first + i);
        },
    .cuda = multiply_cuda};

constexpr Codelet<In<Values>, In<Values>, Reduce<Number, Sum>> add_products{
    .name = "add_products",
    .cpu = [](auto x, auto y, auto sum) { *sum = std::inner_product(x.begin(), x.end(), y.begin(), *sum); },
    .cuda = add_products_cuda};

/// x += alpha p and r -= alpha A p, where alpha = squares / curvature
constexpr Codelet<In<Number>, In<Number>, In<Values>, In<Values>, InOut<Values>, InOut<Values>> advance{
    .name = "advance",
    .cpu =
        [](auto squares, auto curvature, auto p, auto ap, auto x, auto r) {
          const double alpha = *squares / *curvature;
          for (std::int64_t i = 0; i < x.size; ++i) {
            x[i] += alpha * p[i];
            r[i] -= alpha * ap[i];
          }
        },
    .cuda = advance_cuda};

/// p = r + beta p, where beta = squares / before
constexpr Codelet<In<Number>, In<Number>, In<Values>, InOut<Values>> turn{
    .name = "turn",
    .cpu =
        [](auto squares, auto before, auto r, auto p) {
          const double beta = *squares / *before;
          for (std::int64_t i = 0; i < p.size; ++i) p[i] = r[i] + beta * p[i];
        },
    .cuda = turn_cuda};

constexpr Codelet<In<Number>, Out<Number>> keep{
    .name = "keep", .cpu = [](auto from, auto to) { *to = *from; }, .cuda = keep_cuda};

struct SplitVector {
  Handle<Values> whole;
  std::vector<Part<Values>> parts;

  SplitVector(Runtime& rt, double value)
      : whole{rt.create<Values>({order}, {.owner = 0})}, parts{rt.scatter(whole, {.parts = 2 * rt.ranks()})} {
    for (const auto& part : parts) rt.submit(fill(value, part));
  }
};

void submit_dot(Runtime& rt, const SplitVector& x, const SplitVector& y, const Handle<Number>& sum) {
  rt.discard(sum);
  for (std::size_t k = 0; k < x.parts.size(); ++k) rt.submit(add_products(x.parts[k], y.parts[k], sum));
}

std::vector<double> solve(Runtime& rt) {
  const SplitVector x{rt, 0};
  const SplitVector r{rt, 1};
  const SplitVector p{rt, 0};
  const SplitVector ap{rt, 0};
  const auto p_with_halos = rt.scatter(p.whole, {.parts = 2 * rt.ranks(), .halo = side});
  const auto scalar = [&] { return rt.create<Number>({}, {.owner = 0}); };
  const auto squares = scalar();
  const auto before = scalar();
  const auto curvature = scalar();
  submit_dot(rt, r, r, squares);
  rt.submit(keep(squares, before));

  const Recording iteration = rt.record([&] {
    for (std::size_t k = 0; k < p.parts.size(); ++k) rt.submit(turn(squares, before, r.parts[k], p.parts[k]));
    for (std::size_t k = 0; k < p.parts.size(); ++k)
      rt.submit(multiply(side, p_with_halos[k].cut.before, p_with_halos[k], ap.parts[k]));
    submit_dot(rt, p, ap, curvature);
    for (std::size_t k = 0; k < p.parts.size(); ++k)
      rt.submit(advance(squares, curvature, p.parts[k], ap.parts[k], x.parts[k], r.parts[k]));
    rt.submit(keep(squares, before));
    submit_dot(rt, r, r, squares);
  });
  // Every rank reads the sum, so it is formed by an all-reduce.
  const double goal = order * std::pow(tolerance / 10, 2);
  for (std::int64_t step = 1; step < order && rt.get(squares) > goal; ++step) rt.replay(iteration);

  rt.broadcast(x.whole);
  rt.wait();
  const auto solution = rt.read(x.whole);
  return {solution->begin(), solution->end()};
}

/// norm(b - A x) / norm(b), from the matrix itself: the iteration's own residual drifts.
double true_residual(const std::vector<double>& x) {
  double squares = 0;
  for (std::int64_t i = 0; i < order; ++i) squares += std::pow(1 - row_times(side, {x.data(), order}, i), 2);
  return std::sqrt(squares / order);
}

}  // namespace

int main() {
  Runtime rt{mpi::world()};
  const double residual = true_residual(solve(rt));
  if (rt.rank() == 0) fmt::print("the residual is {:.2g}, and should be under {}\n", residual, tolerance);
  return residual < tolerance ? 0 : 1;
}

#include <orrery/residuals.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <orrery/test_matrices.hpp>

#include "checks/sums.hpp"

namespace orrery::linalg {
namespace {

using enum Structure;

/// LAPACK's own tests accept the same.
constexpr double largest_residual = 30;

/// Random signs, so that a row times it estimates the row's 2-norm. The magnitudes differ, between 0.75
/// and 1.25 times `scale(i)`, so that equal errors cannot cancel.
Column probe(std::int64_t size, const auto& scale) {
  Column x(size);
  for (std::int64_t i = 0; i < size; ++i) {
    const double random = random_entry(Stream::probe, i, 0);
    const Wide entry = (random + std::copysign(0.75, random)) * Wide{scale(i)};
    x[i] = {entry, entry * entry};
  }
  return x;
}

Wide total_squares(const Column& x) {
  Wide total = 0;
  for (const Terms& terms : x) total += terms.squares;
  return total;
}

/// Below the smallest normal number, rounding errors no longer shrink with the entries. So each term counts
/// as if its square were larger by this.
template <class T>
constexpr Wide least_square = Wide{std::numeric_limits<T>::min()} * std::numeric_limits<T>::min();

/// Double precision has nothing wider to offer, so there a result that rounds to zero is the right one.
template <class T>
void require_no_underflow(bool underflows) {
  if (underflows && std::is_same_v<T, float>)
    throw NumericalError{"the result underflows single precision: scale the inputs, or use double precision"};
}

/// A sum that is formed within each tile, and then over the tiles.
struct Summation {
  Summation(std::int64_t terms, std::int64_t tile)
      : within_tile{std::min(terms, tile)}, tiles{(terms - 1) / tile + 1} {}

  std::int64_t within_tile;
  std::int64_t tiles;
};

struct WorstRow {
  std::int64_t row = 0;
  double residual = 0;
};

/// Compares each row's difference with the rounding error to expect of its terms. `floor` adds to their
/// squares.
template <class T>
WorstRow worst_row(const Column& a, const Column& b, Summation summation, Wide floor) {
  detail::require(a.size() == b.size(), sizes_differ);
  const Wide growth = std::sqrt(static_cast<Wide>(summation.within_tile + summation.tiles));
  WorstRow worst;
  for (std::int64_t i = 0; i < std::ssize(a); ++i) {
    const Wide expected =
        std::numeric_limits<T>::epsilon() * growth * std::sqrt(a[i].squares + b[i].squares + floor);
    const auto residual = static_cast<double>(std::abs(a[i].sum - b[i].sum) / expected);
    if (std::isnan(residual)) return {i, residual};
    if (residual > worst.residual) worst = {i, residual};
  }
  return worst;
}

Op flipped(Op op) { return op == Op::none ? Op::transpose : Op::none; }

/// How many of the largest rounding errors the additions of a dot product's tiles can amount to. Tiles with
/// equal sums are rounded alike, so their errors add up. The errors of different sums are independent, and
/// mostly cancel.
template <class T>
Wide rounding_steps(const Column& a, const Column& b, Summation summation, Wide largest_sum) {
  constexpr Wide deviations = 4;
  const Wide spacing =
      std::max<Wide>(std::numeric_limits<T>::epsilon() * largest_sum, std::numeric_limits<T>::min());
  std::map<Wide, Wide> tiles_by_sum;
  for (std::int64_t first = 0; first < std::ssize(a); first += summation.within_tile) {
    Wide sum = 0;
    for (std::int64_t k = first; k < std::min<std::int64_t>(first + summation.within_tile, std::ssize(a));
         ++k)
      sum += a[k].sum * b[k].sum;
    ++tiles_by_sum[std::round(sum / spacing)];
  }
  Wide squares = 0;
  for (const auto& [sum, tiles] : tiles_by_sum) squares += tiles * tiles;
  return std::min<Wide>(summation.tiles, deviations * std::sqrt(squares));
}

/// The largest error in one row of a product, over the most that rounding can cause in any order of summation
/// within the tiles.
template <class T>
double over_rounding_bound(const TiledMatrix<T>& A, Op op_a, const TiledMatrix<T>& B, Op op_b,
                           const TiledMatrix<T>& C, std::int64_t row, Summation summation) {
  const auto unit = [](std::int64_t size, std::int64_t index) {
    Column column(size);
    column[index].sum = 1;
    return column;
  };
  const Column computed = multiply(C, general, Op::transpose, unit(C.size().rows, row));
  const Column of_a = multiply(A, general, flipped(op_a), unit(C.size().rows, row));
  const std::vector<TiledDot> exact = dot_with_columns(of_a, B, op_b);
  const Wide underflow = Wide{std::numeric_limits<T>::min()} * summation.within_tile * summation.tiles;
  const auto over_bound = [&](std::int64_t j, Wide steps) {
    const Wide bound =
        std::numeric_limits<T>::epsilon() / 2 *
        ((summation.within_tile + 1) * exact[j].of_terms + steps * exact[j].of_tiles + underflow);
    return std::abs(computed[j].sum - exact[j].sum) / bound;
  };
  std::int64_t worst = 0;
  for (std::int64_t j = 1; j < std::ssize(exact); ++j) {
    if (over_bound(j, summation.tiles) > over_bound(worst, summation.tiles)) worst = j;
  }
  // Over thousands of tiles, the worst case would hide a missing one.
  const Column of_b = multiply(B, general, op_b, unit(C.size().cols, worst));
  return static_cast<double>(
      over_bound(worst, rounding_steps<T>(of_a, of_b, summation, exact[worst].of_tiles)));
}

/// A diagonal entry that is not positive ends the factorisation, so its scale does not matter.
std::vector<double> reciprocal_roots(std::vector<double> values) {
  for (double& value : values) value = value > 0 ? 1 / std::sqrt(value) : 1;
  return values;
}

}  // namespace

void require_small(double residual) {
  if (!std::isfinite(residual)) throw NumericalError{"the result is not finite: it overflows this precision"};
  if (residual > largest_residual) {
    throw NumericalError{fmt::format("the result fails its check: the scaled residual is {:.3g}, above {}",
                                     residual, largest_residual)};
  }
}

template <class T>
CholeskyCheck<T>::CholeskyCheck(const TiledMatrix<T>& A, const TiledMatrix<T>* B)
    : scale_{reciprocal_roots(diagonal(A))},
      scaled_norm_{scaled_one_norm(A, scale_)},
      x_{probe(A.size().rows, [this](std::int64_t i) { return scale_[i]; })},
      ax_{multiply(A, symmetric, Op::none, x_)} {
  if (B == nullptr) return;
  // Each column gets the same weight, so that a large one does not hide the errors of a small one.
  b_columns_ = multiply(*B, general, Op::transpose, x_);
  const Wide floor = least_square<T> * total_squares(x_);
  z_ = probe(B->size().cols, [&](std::int64_t j) {
    return b_columns_[j].squares != 0 ? 1 / std::sqrt(b_columns_[j].squares + floor) : 0;
  });
  bz_ = multiply(*B, general, Op::none, z_);
}

template <class T>
double CholeskyCheck<T>::factor_residual(const TiledMatrix<T>& L) const {
  const std::int64_t n = L.size().rows;
  const Column ltx = multiply(L, lower_triangular, Op::transpose, x_);
  const Wide floor = least_square<T> * n * (1 + total_squares(x_));
  return worst_row<T>(ax_, multiply(L, lower_triangular, Op::none, ltx), {n, L.tile_size().rows}, floor)
      .residual;
}

template <class T>
double CholeskyCheck<T>::solution_residual(const TiledMatrix<T>& L, const TiledMatrix<T>& X) const {
  const std::int64_t n = L.size().rows;
  const Column x_columns = multiply(X, general, Op::transpose, Column(n, Terms{.squares = 1}));
  detail::require(x_columns.size() == b_columns_.size(),
                  "X must have as many columns as the B that the check was given");
  for (std::size_t j = 0; j < x_columns.size(); ++j)
    require_no_underflow<T>(b_columns_[j].squares != 0 && x_columns[j].squares < least_square<T>);

  // A solution of zeros alone has no weights, and any positive floor then gives a residual of 0.
  const Wide floor = std::max(least_square<T> * total_squares(z_), std::numeric_limits<Wide>::min());
  Column xz = multiply(X, general, Op::none, z_);
  for (Terms& terms : xz) terms.squares += floor;
  Column ltxz = multiply(L, lower_triangular, Op::transpose, xz);
  // These were stored between the two triangular solves, and so were rounded themselves.
  for (Terms& terms : ltxz) terms.squares += terms.sum * terms.sum + n * floor;
  return worst_row<T>(bz_, multiply(L, lower_triangular, Op::none, ltxz), {n, L.tile_size().rows}, n * floor)
      .residual;
}

template <class T>
double CholeskyCheck<T>::refined_residual(const TiledMatrix<T>& A, const TiledMatrix<T>& X) const {
  const Column axz = multiply(A, symmetric, Op::none, multiply(X, general, Op::none, z_));
  detail::require(axz.size() == bz_.size(), sizes_differ);
  Wide errors = 0;
  Wide terms = std::numeric_limits<Wide>::min();
  for (std::size_t i = 0; i < axz.size(); ++i) {
    const Wide weight = Wide{scale_[i]} * scale_[i];
    errors += weight * (axz[i].sum - bz_[i].sum) * (axz[i].sum - bz_[i].sum);
    terms += weight * (axz[i].squares + bz_[i].squares);
  }
  const Summation summation{A.size().rows, A.tile_size().rows};
  return static_cast<double>(std::sqrt(errors / terms / (summation.within_tile + summation.tiles)) /
                             std::numeric_limits<T>::epsilon());
}

template <class T>
double CholeskyCheck<T>::rcond(const TiledMatrix<T>& L) const {
  detail::require(L.size() == Size{std::ssize(x_), std::ssize(x_)}, sizes_differ);
  return 1 / (scaled_norm_ * scaled_inverse_norm(L, scale_));
}

template <class T>
double product_residual(const TiledMatrix<T>& A, Op op_a, const TiledMatrix<T>& B, Op op_b,
                        const TiledMatrix<T>& C) {
  const Column x = probe(C.size().cols, [](std::int64_t /*i*/) { return 1.0; });
  const Column cx = multiply(C, general, Op::none, x);
  const Column bx = multiply(B, general, op_b, x);
  const Column abx = multiply(A, general, op_a, bx);
  const Wide largest = std::ranges::max(abx, {}, &Terms::squares).squares;
  require_no_underflow<T>(largest != 0 && largest < least_square<T> * total_squares(x));

  const Summation summation{std::ssize(bx), op_a == Op::none ? A.tile_size().cols : A.tile_size().rows};
  const auto [row, residual] =
      worst_row<T>(cx, abx, summation, least_square<T> * std::ssize(bx) * total_squares(x));
  // A sum that grows and then cancels has larger errors than its terms suggest. In a sum over very many
  // tiles, a whole tile may be smaller than the errors that the residual allows.
  constexpr std::int64_t many_tiles = 256;
  if (!std::isfinite(residual) || (residual <= largest_residual && summation.tiles < many_tiles))
    return residual;
  const double by_entries = largest_residual * over_rounding_bound(A, op_a, B, op_b, C, row, summation);
  return by_entries > largest_residual ? std::max(residual, by_entries) : std::min(residual, by_entries);
}

template class CholeskyCheck<float>;
template class CholeskyCheck<double>;
template double product_residual(const TiledMatrix<float>&, Op, const TiledMatrix<float>&, Op,
                                 const TiledMatrix<float>&);
template double product_residual(const TiledMatrix<double>&, Op, const TiledMatrix<double>&, Op,
                                 const TiledMatrix<double>&);

}  // namespace orrery::linalg

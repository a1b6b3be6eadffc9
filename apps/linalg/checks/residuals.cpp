#include <orrery/residuals.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "algorithms.hpp"
#include "call.hpp"
#include "checks/sums.hpp"
#include "condition.hpp"
#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

/// LAPACK's own tests accept the same.
constexpr double largest_residual = 30;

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
WorstRow worst_row(const Column<T>& a, const Column<T>& b, Summation summation, Wide floor) {
  detail::require(a.size() == b.size(), sizes_differ);
  const Wide growth = std::sqrt(static_cast<Wide>(summation.within_tile + summation.tiles));
  WorstRow worst;
  for (std::int64_t i = 0; i < std::ssize(a); ++i) {
    const Wide expected = epsilon_of<T> * growth * std::sqrt(a[i].squares + b[i].squares + floor);
    const auto residual = static_cast<double>(std::abs(a[i].sum - b[i].sum) / expected);
    if (std::isnan(residual)) return {i, residual};
    if (residual > worst.residual) worst = {i, residual};
  }
  return worst;
}

/// How many of the largest rounding errors the additions of a dot product's tiles can amount to. Tiles with
/// equal sums are rounded alike, so their errors add up. The errors of different sums are independent, and
/// mostly cancel.
template <class T>
Wide rounding_steps(const Column<T>& a, const Column<T>& b, Summation summation, Wide largest_sum) {
  constexpr Wide deviations = 4;
  const Wide spacing = std::max<Wide>(epsilon_of<T> * largest_sum, std::numeric_limits<RealOf<T>>::min());
  std::map<Wide, Wide> tiles_by_sum;
  for (std::int64_t first = 0; first < std::ssize(a); first += summation.within_tile) {
    WithPrecision<T, Wide> sum = 0;
    for (std::int64_t k = first; k < std::min<std::int64_t>(first + summation.within_tile, std::ssize(a));
         ++k)
      sum += a[k].sum * b[k].sum;
    ++tiles_by_sum[std::round((std::real(sum) + std::imag(sum)) / spacing)];
  }
  Wide squares = 0;
  for (const auto& [sum, tiles] : tiles_by_sum) squares += tiles * tiles;
  return std::min<Wide>(summation.tiles, deviations * std::sqrt(squares));
}

/// The largest error in one row of a product, over the most that rounding can cause in any order of summation
/// within the tiles.
template <class T>
double over_rounding_bound(const TiledView<T>& A, const TiledView<T>& B, const TiledView<T>& C,
                           std::int64_t row, Summation summation) {
  const auto unit = [](std::int64_t size, std::int64_t index) {
    Column<T> column(size);
    column[index].sum = 1;
    return column;
  };
  const Column<T> computed = multiply(C.transposed(), unit(C.size().rows, row));
  const Column<T> of_a = multiply(A.transposed(), unit(C.size().rows, row));
  const std::vector<TiledDot<T>> exact = dot_with_columns(of_a, B);
  const Wide underflow =
      Wide{std::numeric_limits<RealOf<T>>::min()} * summation.within_tile * summation.tiles;
  const auto over_bound = [&](std::int64_t j, Wide steps) {
    const Wide bound =
        epsilon_of<T> * (is_complex<T> ? 2 : 0.5L) *
        ((summation.within_tile + 1) * exact[j].of_terms + steps * exact[j].of_tiles + underflow);
    return std::abs(computed[j].sum - exact[j].sum) / bound;
  };
  std::int64_t worst = 0;
  for (std::int64_t j = 1; j < std::ssize(exact); ++j) {
    if (over_bound(j, summation.tiles) > over_bound(worst, summation.tiles)) worst = j;
  }
  // Over thousands of tiles, the worst case would hide a missing one.
  const Column<T> of_b = multiply(B, unit(C.size().cols, worst));
  return static_cast<double>(
      over_bound(worst, rounding_steps<T>(of_a, of_b, summation, exact[worst].of_tiles)));
}

/// A diagonal entry that is not positive ends the factorisation, so its scale does not matter.
template <class T>
std::vector<double> reciprocal_roots(const TiledView<T>& A) {
  require_square("the matrix to check", A.size());
  std::vector<double> roots;
  for (const auto entry : diagonal(A, {}))
    roots.push_back(std::real(entry) > 0 ? 1 / std::sqrt(std::real(entry)) : 1);
  return roots;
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
CholeskyCheck<T>::CholeskyCheck(const TiledView<T>& A, const std::type_identity_t<TiledView<T>>* B)
    : scale_{reciprocal_roots(A)},
      scaled_norm_{std::ranges::max(column_sums(lower_factor(A).hermitian(), {scale_, scale_}, {}))},
      x_{probe<T>(A.size().rows, [this](std::int64_t i) { return scale_[i]; })},
      ax_{multiply(lower_factor(A).hermitian(), x_)} {
  if (B == nullptr) return;
  // Each column gets the same weight, so that a large one does not hide the errors of a small one.
  b_columns_ = multiply(B->transposed(), x_);
  const Wide floor = least_square<T> * total_squares(x_);
  z_ = probe<T>(B->size().cols, [&](std::int64_t j) {
    return b_columns_[j].squares != 0 ? 1 / std::sqrt(b_columns_[j].squares + floor) : 0;
  });
  bz_ = multiply(*B, z_);
}

template <class T>
double CholeskyCheck<T>::factor_residual(const TiledView<T>& L) const {
  const std::int64_t n = L.size().rows;
  const Column<T> ltx = multiply(lower_factor(L).adjoint(), x_);
  const Wide floor = least_square<T> * n * (1 + total_squares(x_));
  return worst_row<T>(ax_, multiply(lower_factor(L), ltx), {n, row_cuts(L).tile()}, floor).residual;
}

template <class T>
double CholeskyCheck<T>::solution_residual(const TiledView<T>& L, const TiledView<T>& X) const {
  const std::int64_t n = L.size().rows;
  const Column<T> x_columns = multiply(X.transposed(), Column<T>(n, Terms<T>{.squares = 1}));
  detail::require(x_columns.size() == b_columns_.size(),
                  "X must have as many columns as the B that the check was given");
  for (std::size_t j = 0; j < x_columns.size(); ++j)
    require_no_underflow<T>(b_columns_[j].squares != 0 && x_columns[j].squares < least_square<T>);

  // A solution of zeros alone has no weights, and any positive floor then gives a residual of 0.
  const Wide floor = std::max(least_square<T> * total_squares(z_), std::numeric_limits<Wide>::min());
  Column<T> xz = multiply(X, z_);
  for (Terms<T>& terms : xz) terms.squares += floor;
  Column<T> ltxz = multiply(lower_factor(L).adjoint(), xz);
  // These were stored between the two triangular solves, and so were rounded themselves.
  for (Terms<T>& terms : ltxz) terms.squares += std::norm(terms.sum) + n * floor;
  return worst_row<T>(bz_, multiply(lower_factor(L), ltxz), {n, row_cuts(L).tile()}, n * floor).residual;
}

template <class T>
double CholeskyCheck<T>::refined_residual(const TiledView<T>& A, const TiledView<T>& X) const {
  const Column<T> axz = multiply(lower_factor(A).hermitian(), multiply(X, z_));
  detail::require(axz.size() == bz_.size(), sizes_differ);
  Wide errors = 0;
  Wide terms = std::numeric_limits<Wide>::min();
  for (std::size_t i = 0; i < axz.size(); ++i) {
    const Wide weight = Wide{scale_[i]} * scale_[i];
    errors += weight * std::norm(axz[i].sum - bz_[i].sum);
    terms += weight * (axz[i].squares + bz_[i].squares);
  }
  const Summation summation{A.size().rows, row_cuts(A).tile()};
  return static_cast<double>(std::sqrt(errors / terms / (summation.within_tile + summation.tiles)) /
                             epsilon_of<T>);
}

template <class T>
double CholeskyCheck<T>::rcond(const TiledView<T>& L) const {
  detail::require(L.size() == Size{std::ssize(x_), std::ssize(x_)}, sizes_differ);
  return 1 /
         (scaled_norm_ * inverse_norm<T>({lower_factor(L), lower_factor(L).adjoint()}, {scale_, scale_}, {}));
}

template <class T>
double product_residual(const TiledView<T>& A, Op op_a, const TiledView<T>& B, Op op_b,
                        const TiledView<T>& C) {
  const Column<T> x = probe<T>(C.size().cols, [](std::int64_t /*i*/) { return 1.0; });
  const Column<T> cx = multiply(C, x);
  const Column<T> bx = multiply(B.with(op_b), x);
  const Column<T> abx = multiply(A.with(op_a), bx);
  const Wide largest = std::ranges::max(abx, {}, &Terms<T>::squares).squares;
  require_no_underflow<T>(largest != 0 && largest < least_square<T> * total_squares(x));

  const Summation summation{std::ssize(bx), col_cuts(A.with(op_a)).tile()};
  const auto [row, residual] =
      worst_row<T>(cx, abx, summation, least_square<T> * std::ssize(bx) * total_squares(x));
  // A sum that grows and then cancels has larger errors than its terms suggest. In a sum over very many
  // tiles, a whole tile may be smaller than the errors that the residual allows.
  constexpr std::int64_t many_tiles = 256;
  if (!std::isfinite(residual) || (residual <= largest_residual && summation.tiles < many_tiles))
    return residual;
  const double by_entries =
      largest_residual * over_rounding_bound(A.with(op_a), B.with(op_b), C, row, summation);
  return by_entries > largest_residual ? std::max(residual, by_entries) : std::min(residual, by_entries);
}

#define ORRERY_INSTANCES(T)        \
  template class CholeskyCheck<T>; \
  template double product_residual(const TiledView<T>&, Op, const TiledView<T>&, Op, const TiledView<T>&);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

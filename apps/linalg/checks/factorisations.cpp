// The checks of LU and QR. Those are stable only in norm, so these judge all rows at once.

#include <orrery/residuals.hpp>

#include "call.hpp"
#include "checks/sums.hpp"
#include "condition.hpp"
#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

/// The squared norms of the columns.
template <class T>
Column<T> column_squares(const TiledView<T>& A) {
  return multiply(A.transposed(), Column<T>(A.size().rows, {.squares = 1}));
}

/// A probe that gives each column the same weight, so that a large one does not hide the errors of a small
/// one.
template <class T>
Column<T> even_probe(const TiledView<T>& A) {
  const Column<T> columns = column_squares(A);
  return probe<T>(A.size().cols,
                  [&](std::int64_t j) { return 1 / std::sqrt(columns[j].squares + least_square<T>); });
}

/// The norm of a - b, over that of their terms times `growth` roundings.
template <class T>
double in_norm(const Column<T>& a, const Column<T>& b, Wide terms, Wide growth) {
  detail::require(a.size() == b.size(), sizes_differ);
  Wide errors = 0;
  for (std::size_t i = 0; i < a.size(); ++i) errors += std::norm(a[i].sum - b[i].sum);
  return static_cast<double>(std::sqrt(errors / (terms + std::numeric_limits<Wide>::min())) /
                             (epsilon_of<T> * growth));
}

/// The worst column of X in w^T X = known, where both sides are one combination of the equations.
template <class T>
double worst_column(const Column<T>& w, const TiledView<T>& X, const Column<T>& known, Wide growth) {
  const Column<T> found = multiply(X.transposed(), w);
  const Column<T> sizes = column_squares(X);
  detail::require(found.size() == known.size(),
                  "X must have as many columns as the B that the check was given");
  const Wide floor = least_square<T> * (total_squares(w) + 1);
  double worst = 0;
  for (std::size_t j = 0; j < found.size(); ++j) {
    const Wide expected = epsilon_of<T> * growth * std::sqrt(found[j].squares + known[j].squares + floor);
    const auto residual = static_cast<double>(std::abs(found[j].sum - known[j].sum) / expected);
    require_no_underflow<T>(sizes[j].squares < least_square<T> &&
                            std::norm(known[j].sum) > epsilon_of<T> * known[j].squares);
    if (std::isnan(residual)) return residual;
    worst = std::max(worst, residual);
  }
  return worst;
}

template <class T>
Column<T> ones_probe(std::int64_t size) {
  return probe<T>(size, [](std::int64_t /*i*/) { return 1.0; });
}

template <class Entry>
std::vector<Entry> permuted(std::vector<Entry> x, const Pivots& pivots) {
  std::size_t row = 0;
  for (const std::int64_t other : pivots.interchanges({})) std::swap(x[row++], x[other]);
  return x;
}

}  // namespace

template <class T>
LuCheck<T>::LuCheck(const TiledView<T>& A, const std::type_identity_t<TiledView<T>>* B)
    : x_{even_probe(A)}, ax_{multiply(A, x_)} {
  require_square("the matrix to check", A.size());
  Equilibration scale = equilibrate(A, {});
  // Such a matrix is singular, whatever its scale.
  for (auto* factors : {&scale.rows, &scale.cols}) std::ranges::replace(*factors, 0.0, 1.0);
  scaled_norm_ = std::ranges::max(column_sums(A, scale, {}));
  row_scale_ = std::move(scale.rows);
  col_scale_ = std::move(scale.cols);
  if (B == nullptr) return;
  const Column<T> y = ones_probe<T>(A.size().rows);
  ya_ = multiply(A.transposed(), y);
  yb_ = multiply(B->transposed(), y);
}

template <class T>
double LuCheck<T>::factor_residual(const TiledView<T>& factors, const Pivots& pivots) const {
  const Column<T> lux = multiply(factors.lower().unit(), multiply(factors.upper(), x_));
  return in_norm(permuted(ax_, pivots), lux, total_squares(ax_), static_cast<Wide>(x_.size()));
}

template <class T>
double LuCheck<T>::solution_residual(const TiledView<T>& X) const {
  return worst_column(ya_, X, yb_, static_cast<Wide>(x_.size()));
}

template <class T>
double LuCheck<T>::rcond(const TiledView<T>& factors, const Pivots& pivots) const {
  const Equilibration scale{permuted(row_scale_, pivots), col_scale_};
  return 1 / (scaled_norm_ * inverse_norm<T>({factors.lower().unit(), factors.upper()}, scale, {}));
}

template <class T>
QrCheck<T>::QrCheck(const TiledView<T>& A, const std::type_identity_t<TiledView<T>>* B) {
  const bool is_tall = A.size().rows >= A.size().cols;
  x_ = even_probe(is_tall || B == nullptr ? A : A.adjoint());
  ax_ = multiply(is_tall || B == nullptr ? A : A.adjoint(), x_);
  if (B == nullptr) return;
  // For a tall matrix, the residual must be orthogonal to A x. For a wide one, it must vanish.
  Column<T> y = is_tall ? ax_ : x_;
  for (Terms<T>& terms : y) terms.sum = conjugate_of(terms.sum);
  ya_ = multiply(A.transposed(), y);
  yb_ = multiply(B->transposed(), y);
}

template <class T>
double QrCheck<T>::factor_residual(const TiledView<T>& factors, const Reflectors<T>& reflectors) const {
  const auto m = static_cast<std::int64_t>(ax_.size());
  const Column<T> rx = multiply(factors.upper(), x_);
  detail::require(rx.size() == ax_.size(), sizes_differ);
  TiledMatrix<T> vector = matrix_like(factors, {m, 1}, {});
  vector.generate([&](std::int64_t i, std::int64_t /*j*/) { return static_cast<T>(rx[i].sum); }, Tiles::all,
                  {});
  apply_q(Side::left, Op::none, factors, reflectors, vector, {});
  const Column<T> qrx = multiply<T>(vector, {{1, 1}});
  // The lengths differ if Q is not unitary.
  Column<T> lengths(2);
  for (std::int64_t i = 0; i < m; ++i) {
    lengths[0].sum += std::norm(rx[i].sum);
    lengths[1].sum += std::norm(ax_[i].sum);
  }
  const Wide terms = total_squares(ax_);
  const Wide growth = std::sqrt(static_cast<Wide>(m + x_.size()));
  const double of_product = in_norm(ax_, qrx, terms, growth);
  return std::max(of_product,
                  in_norm<T>({{std::sqrt(lengths[0].sum)}}, {{std::sqrt(lengths[1].sum)}}, terms, growth));
}

template <class T>
double QrCheck<T>::solution_residual(const TiledView<T>& X) const {
  return worst_column(ya_, X, yb_, static_cast<Wide>(std::sqrt(ax_.size() * x_.size())));
}

template <class T>
double QrCheck<T>::rcond(const TiledView<T>& factors) const {
  const std::int64_t n = factors.size().cols;
  const TiledView<T> R = factors.block(0, 0, n, n).upper();
  Equilibration scale{std::vector(n, 1.0), {}};
  for (const Terms<T>& column : column_squares(R)) {
    if (column.squares == 0) return 0;
    scale.cols.push_back(static_cast<double>(1 / std::sqrt(column.squares)));
  }
  return 1 / (std::ranges::max(column_sums(R, scale, {})) * inverse_norm<T>({R}, scale, {}));
}

#define ORRERY_INSTANCES(T)  \
  template class LuCheck<T>; \
  template class QrCheck<T>;
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

// The method of Hager and Higham.

#include "condition.hpp"

#include <cmath>

#include <orrery/linalg.hpp>

#include "algorithms.hpp"
#include "call.hpp"
#include "kernels/instantiate.hpp"
#include "loans.hpp"

namespace orrery::linalg {
namespace {

template <class T>
double one_norm_of(const std::vector<T>& x) {
  double sum = 0;
  for (const T entry : x) sum += std::abs(entry);
  return std::isnan(sum) ? HUGE_VAL : sum;
}

/// Multiplies a vector that every rank has by the inverse.
template <class T>
class Inverse {
 public:
  Inverse(const std::vector<TiledView<T>>& factors, const Equilibration& scale, Site site)
      : factors_{factors},
        scale_{scale},
        site_{site},
        vector_{matrix_like(factors.front(), {factors.front().size().rows, 1}, site)} {}

  /// Returns by how much the 1-norm has grown.
  double apply(std::vector<T>& x, Op op = Op::none) {
    const double before = one_norm_of(x);
    unscale(x, op == Op::none ? scale_.rows : scale_.cols);
    vector_.generate([&](std::int64_t i, std::int64_t /*j*/) { return x[i]; }, Tiles::all, site_);
    Loans loans{vector_.runtime(), site_};
    loans.to_drivers(vector_);
    for (const TiledView<T>& factor : factors_) loans.to_drivers(factor);
    loans.during([&] {
      BlasTasks<T> tasks{vector_.runtime(), site_, Flavour::thin};
      for (std::size_t at = 0; at < factors_.size(); ++at)
        submit_trsm(tasks, 1, factors_[op == Op::none ? at : factors_.size() - 1 - at].with(op), vector_,
                    Singular::unchecked);
    });
    gather(vector_, {x.data(), std::ssize(x), 1}, {}, site_);
    unscale(x, op == Op::none ? scale_.cols : scale_.rows);
    return one_norm_of(x) / before;
  }

 private:
  static void unscale(std::vector<T>& x, const std::vector<double>& factors) {
    for (std::size_t i = 0; i < x.size(); ++i)
      x[i] = static_cast<T>(WithPrecision<T, double>{x[i]} / factors[i]);
  }

  const std::vector<TiledView<T>>& factors_;
  const Equilibration& scale_;
  Site site_;
  TiledMatrix<T> vector_;
};

template <class T>
double reciprocal_condition(const std::vector<TiledView<T>>& factors, double one_norm, Site site) {
  require_square("the matrix", factors.front().size());
  if (one_norm < 0) throw UsageError{"a norm cannot be negative"};
  for (const TiledView<T>& factor : factors) TileAccess<T>::require_unsplit(factor);
  if (one_norm == 0) return 0;
  // The solves then stay in range, however large or small the entries are.
  const double root = std::isfinite(one_norm) ? std::sqrt(one_norm) : 1;
  const std::vector<double> scale(factors.front().size().rows, 1 / root);
  return (root / one_norm * root) / inverse_norm(factors, {scale, scale}, site);
}

}  // namespace

template <class T>
double inverse_norm(const std::vector<TiledView<T>>& factors, const Equilibration& scale, Site site) {
  const auto n = static_cast<std::size_t>(factors.front().size().rows);
  Inverse<T> inverse{factors, scale, site};
  std::vector<T> x(n, 1);
  double estimate = inverse.apply(x);
  if (n == 1) return estimate;
  // The gradient of the norm points to the column of the inverse to try next.
  constexpr int most_columns = 4;
  std::size_t column = n;
  for (int tried = 0; tried < most_columns && std::isfinite(estimate); ++tried) {
    for (T& entry : x) entry = entry == T{0} ? T{1} : entry / std::abs(entry);
    inverse.apply(x, Op::adjoint);
    const auto steepest = std::ranges::max_element(x, {}, [](T entry) { return std::abs(entry); });
    if (column != n && std::abs(x[column]) >= std::abs(*steepest)) break;
    column = steepest - x.begin();
    std::ranges::fill(x, T{0});
    x[column] = 1;
    const double growth = inverse.apply(x);
    if (growth <= estimate) break;
    estimate = growth;
  }
  // This vector catches the matrices on which that search is known to stall.
  for (std::size_t i = 0; i < n; ++i)
    x[i] = static_cast<RealOf<T>>((i % 2 == 0 ? 1 : -1) *
                                  (1 + static_cast<double>(i) / static_cast<double>(n - 1)));
  return std::max(estimate, inverse.apply(x));
}

template <class T>
double triangular_rcond(const TiledView<T>& A, Site site) {
  require_triangle("the matrix", A.region());
  return reciprocal_condition<T>({A}, norm(A, Norm::one, site), site);
}

template <class T>
double cholesky_rcond(const TiledView<T>& factor, double one_norm, Site site) {
  return reciprocal_condition<T>({lower_factor(factor), lower_factor(factor).adjoint()}, one_norm, site);
}

/// The pivots only reorder the columns of the inverse.
template <class T>
double lu_rcond(const TiledView<T>& factors, double one_norm, Site site) {
  return reciprocal_condition<T>({factors.lower().unit(), factors.upper()}, one_norm, site);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define ORRERY_INSTANCES(T)                                                                   \
  template double inverse_norm(const std::vector<TiledView<T>>&, const Equilibration&, Site); \
  template double triangular_rcond(const TiledView<T>&, Site);                                \
  template double cholesky_rcond(const TiledView<T>&, double, Site);                          \
  template double lu_rcond(const TiledView<T>&, double, Site);
// NOLINTEND(bugprone-macro-parentheses)
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

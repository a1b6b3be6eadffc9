#include "algorithms.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "redistribution.hpp"

namespace orrery::scalapack {
namespace {

using namespace linalg;

template <class T>
TiledView<T> view_of(const TiledMatrix<T>& matrix, Form form) {
  TiledView<T> view = matrix;
  if (!form.is_general()) view = form.stores_lower ? view.lower() : view.upper();
  if (form.structure == Structure::unit) view = view.unit();
  if (form.structure == Structure::symmetric) view = view.symmetric();
  if (form.structure == Structure::hermitian) view = view.hermitian();
  return view.with(form.op);
}

template <class T>
T narrowed(std::complex<double> number) {
  if constexpr (linalg::is_complex<T>) {
    return static_cast<T>(number);
  } else {
    return static_cast<T>(number.real());
  }
}

/// Scales a matrix whose entries are near underflow or overflow, as `gels` does, and returns the factor.
template <class T>
RealOf<T> scale_into_range(const TiledView<T>& A, bool may_be_zero) {
  using Limits = std::numeric_limits<RealOf<T>>;
  constexpr double least = Limits::min() / Limits::epsilon();
  const double largest = norm(A, Norm::max, no_site);
  if (!std::isfinite(largest) || (largest == 0 && !may_be_zero)) throw UnusualMatrix{};
  const auto factor =
      static_cast<RealOf<T>>(largest == 0 ? 1 : std::clamp(largest, least, 1 / least) / largest);
  if (factor != 1) scale<T>(factor, A, no_site);
  return factor;
}

/// It leaves LAPACK's reflectors in A, and in B's last rows the rest of Q^H B.
template <class T>
void solve_least_squares(const TiledView<T>& A, Op op, const TiledView<T>& B) {
  const bool is_tall = A.size().rows >= A.size().cols;
  const TiledView<T> F = is_tall ? A : A.adjoint();
  const auto [m, n] = F.size();
  const std::int64_t sides = B.size().cols;
  const bool is_overdetermined = is_tall == (op == Op::none);
  const TiledView<T> R = F.block(0, 0, n, n).upper();
  const TiledView<T> top = B.block(0, 0, n, sides);
  const RealOf<T> of_a = scale_into_range(A, false);
  const RealOf<T> of_b = scale_into_range(is_overdetermined ? B : top, true);

  // F = Q R, with each column of tiles as one leaf
  Reflectors<T> reflectors{F, {.leaf = m, .period = 1}, no_site};
  qr(F, reflectors, {}, no_site);
  if (is_overdetermined) {
    // X = R^-1 (Q^H B)(:n)
    apply_q(Side::left, Op::adjoint, F, reflectors, B, no_site);
    trsm<T>(Side::left, 1, R, top, no_site);
  } else {
    // X = Q [R^-H B; 0]
    trsm<T>(Side::left, 1, R.adjoint(), top, no_site);
    if (m > n) linalg::fill<T>(B.block(n, 0, m - n, sides), 0, 0, no_site);
    apply_q(Side::left, Op::none, F, reflectors, B, no_site);
  }
  if (of_a != of_b) scale<T>(of_a / of_b, is_overdetermined ? top : B, no_site);
}

/// Returns the eigenvalues in the range.
template <class T>
std::vector<double> solve_eigenproblem(const Spectrum& spectrum, const std::vector<TiledView<T>>& views) {
  const TiledView<T>& A = views.front();
  const std::int64_t n = A.size().rows;
  const bool is_whole = spectrum.range == Spectrum::Range::all;
  const TiledMatrix<T> all_vectors = matrix_like(A, A.size(), no_site);
  const TiledView<T>& Z = is_whole ? views.back() : all_vectors;
  const auto pencil = static_cast<Pencil>(spectrum.pencil);
  std::vector<double> values;
  try {
    if (spectrum.pencil == 0) {
      values = spectrum.wants_vectors ? eigh(A, Z, no_site) : eigvalsh(A, no_site);
    } else {
      values = spectrum.wants_vectors ? eigh(A, views[1], Z, pencil, no_site)
                                      : eigvalsh(A, views[1], pencil, no_site);
    }
  } catch (const UsageError&) {
    // All ranks alike refuse a matrix that is not finite.
    throw UnusualMatrix{};
  }
  if (is_whole) return values;

  const auto count_up_to = [&](double bound, double before) {
    return spectrum.range == Spectrum::Range::by_value
               ? std::ranges::upper_bound(values, bound) - values.begin()
               : static_cast<std::int64_t>(std::clamp(bound - before, 0.0, static_cast<double>(n)));
  };
  const std::int64_t first = count_up_to(spectrum.low, 1);
  const std::int64_t count = std::max<std::int64_t>(count_up_to(spectrum.high, 0) - first, 0);
  if (spectrum.wants_vectors && count != 0)
    linalg::copy(Z.block(0, first, n, count), views.back().block(0, 0, n, count), no_site);
  return {values.begin() + first, values.begin() + first + count};
}

/// The owner of tile (i, j) is the other's owner of tile (j, i).
Distribution transposed(const Distribution& distribution) {
  const auto [rows, cols] = distribution.period();
  std::vector pattern(cols, std::vector<int>(rows));
  for (std::int64_t j = 0; j < cols; ++j) {
    for (std::int64_t i = 0; i < rows; ++i) pattern[j][i] = distribution.owner({i, j});
  }
  return Distribution::custom(pattern);
}

}  // namespace

template <class T>
Layout layout_for(Runtime& runtime, const Problem& problem) {
  using enum Operation;
  const Region& first = problem.operands().front().region;
  const Region& last = problem.operands().back().region;
  const auto choose = [&](Algorithm algorithm, Size size, bool is_transposed = false,
                          const DistributionWish& wish = {}) {
    Layout layout = choose_layout<T>(runtime, algorithm, size, wish);
    if (is_transposed) layout.distribution = transposed(layout.distribution);
    return layout;
  };
  switch (problem.operation) {
    case potrf:
    case posv: return choose(Algorithm::cholesky, {first.rows, first.cols}, !first.form.stores_lower);
    case getrf:
    case gesv: return choose(Algorithm::lu, {first.rows, first.cols});
    case gels: {
      const auto [narrow, wide] = std::minmax(first.rows, first.cols);
      return choose(Algorithm::lu, {wide, narrow}, first.rows < first.cols);
    }
    case add:
    case gemm: return choose(Algorithm::gemm, {last.rows, last.cols});
    default: return choose(Algorithm::any, {last.rows, last.cols});
  }
}

template <class T>
void submit_operation(const Problem& problem, const std::vector<TiledMatrix<T>>& matrices, Extras& extras) {
  std::vector<TiledView<T>> views;
  for (const Operand& operand : problem.operands())
    views.push_back(view_of(matrices[views.size()], operand.region.form));
  const TiledView<T>& A = views.front();
  const TiledView<T>& B = views[std::min<std::size_t>(views.size() - 1, 1)];
  const TiledView<T>& C = views.back();
  const T alpha = narrowed<T>(problem.alpha);
  const T beta = narrowed<T>(problem.beta);
  const Op op = problem.op;
  switch (problem.operation) {
    case Operation::add: return add<T>(alpha, A, beta, C, no_site);
    case Operation::gemm: return gemm<T>(alpha, A, B, beta, C, {}, no_site);
    case Operation::rank_k: return gemm<T>(alpha, A, A.with(op), beta, C, {}, no_site);
    case Operation::rank_2k:
      if (op == Op::adjoint) return her2k<T>(alpha, A, B, std::real(beta), C, no_site);
      gemm<T>(alpha, A, B.with(op), beta, C, {}, no_site);
      return gemm<T>(alpha, B, A.with(op), 1, C, {}, no_site);
    case Operation::trmm: return trmm<T>(problem.side, alpha, A, B, no_site);
    case Operation::trsm: return trsm<T>(problem.side, alpha, A, B, no_site);
    case Operation::potrf: return cholesky(A, {}, no_site);
    case Operation::posv: cholesky(A, {}, no_site); [[fallthrough]];
    case Operation::potrs: return cholesky_solve(A, B, {}, no_site);
    case Operation::potri: return cholesky_inverse(A, no_site);
    case Operation::trtri: return triangular_inverse(A, no_site);
    case Operation::getrf:
    case Operation::gesv: {
      const Pivots pivots = lu(A, no_site);
      if (problem.operation == Operation::gesv) lu_solve(A, pivots, B, op, no_site);
      extras.interchanges = pivots.interchanges(no_site);
      return;
    }
    case Operation::getrs: return lu_solve(A, Pivots{A, extras.interchanges, no_site}, B, op, no_site);
    case Operation::getri: return lu_inverse(A, Pivots{A, extras.interchanges, no_site}, no_site);
    case Operation::gels: return solve_least_squares(A, op, B);
    case Operation::eigh: extras.eigenvalues = solve_eigenproblem(problem.spectrum, views);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define ORRERY_INSTANCES(T)                                \
  template Layout layout_for<T>(Runtime&, const Problem&); \
  template void submit_operation(const Problem&, const std::vector<TiledMatrix<T>>&, Extras&);
// NOLINTEND(bugprone-macro-parentheses)
ORRERY_INSTANCES(float)
ORRERY_INSTANCES(double)
ORRERY_INSTANCES(std::complex<float>)
ORRERY_INSTANCES(std::complex<double>)
#undef ORRERY_INSTANCES

}  // namespace orrery::scalapack

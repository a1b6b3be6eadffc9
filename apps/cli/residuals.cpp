#include "residuals.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "generated.hpp"

namespace orrery::cli {
namespace {

using linalg::Op;
using enum Structure;

/// LAPACK's own tests accept the same.
constexpr double largest_residual = 30;

/// Random signs, so that the 2-norm of a matrix times it estimates the Frobenius norm. The magnitudes differ,
/// between 0.75 and 1.25, so that equal errors cannot cancel.
Column probe(std::int64_t size) {
  Column x(size);
  for (std::int64_t i = 0; i < size; ++i) {
    const double random = random_entry(Stream::probe, i, 0);
    x[i] = random + std::copysign(0.75, random);
  }
  return x;
}

/// Below the smallest normal number, rounding errors no longer shrink with the entries. This is the norm of a
/// matrix of that number, and so the least that a scale can be.
template <class T>
Wide underflow(const TiledMatrix<T>& A) {
  return std::numeric_limits<T>::min() * std::sqrt(static_cast<Wide>(A.size().rows) * A.size().cols);
}

/// The 2-norm of a - b, over the rounding error to expect from a sum of so many terms of that scale.
template <class T>
double scaled_difference(const Column& a, const Column& b, std::int64_t terms, Wide scale) {
  Wide squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return static_cast<double>(std::sqrt(squares / terms) / (std::numeric_limits<T>::epsilon() * scale));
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
    : x_{probe(A.size().rows)},
      ax_{multiply(A, symmetric, Op::none, x_)},
      norm_a_{frobenius_norm(A, symmetric) + underflow(A)},
      xb_{B != nullptr ? multiply(*B, general, Op::transpose, x_) : Column{}} {}

template <class T>
double CholeskyCheck<T>::factor_residual(const TiledMatrix<T>& L) const {
  const Column ltx = multiply(L, lower_triangular, Op::transpose, x_);
  return scaled_difference<T>(ax_, multiply(L, lower_triangular, Op::none, ltx), L.size().rows, norm_a_);
}

template <class T>
double CholeskyCheck<T>::solution_residual(const TiledMatrix<T>& X) const {
  const Wide scale = norm_a_ * (frobenius_norm(X, general) + underflow(X)) + underflow(X);
  return scaled_difference<T>(xb_, multiply(X, general, Op::transpose, ax_), X.size().rows, scale);
}

template <class T>
double product_residual(const TiledMatrix<T>& A, Op op_a, const TiledMatrix<T>& B, Op op_b,
                        const TiledMatrix<T>& C) {
  const Column x = probe(C.size().cols);
  const Column cx = multiply(C, general, Op::none, x);
  const Column bx = multiply(B, general, op_b, x);
  const Column abx = multiply(A, general, op_a, bx);
  const Wide norm_a = frobenius_norm(A, general);  // Apart, since all ranks must take the norms in one order.
  return scaled_difference<T>(cx, abx, std::ssize(bx), norm_a * frobenius_norm(B, general) + underflow(C));
}

template class CholeskyCheck<float>;
template class CholeskyCheck<double>;
template double product_residual(const TiledMatrix<float>&, Op, const TiledMatrix<float>&, Op,
                                 const TiledMatrix<float>&);
template double product_residual(const TiledMatrix<double>&, Op, const TiledMatrix<double>&, Op,
                                 const TiledMatrix<double>&);

}  // namespace orrery::cli

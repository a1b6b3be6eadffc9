#pragma once

#include <vector>

#include <orrery/linalg.hpp>

/// @file
/// Checks of results, by plain loops that are independent of the kernels. All are collective, give every rank
/// the same answer, and take time in proportion to the entries. They throw UsageError if the sizes do not
/// match.
///
/// A *scaled residual* is about 1 or less for a result that has only rounding errors. Each applies both sides
/// of an equation to one probe vector, and judges each row by the size of its own terms, so that an error is
/// not lost in the norm of the whole matrix.

namespace orrery::detail {

/// A sum, and the sum of the squares of its terms. Rounding errors go by the terms, which may cancel.
struct Terms {
  long double sum = 0;
  long double squares = 0;

  Terms operator+(const Terms& other) const { return {sum + other.sum, squares + other.squares}; }
};
using Column = std::vector<Terms>;

}  // namespace orrery::detail

namespace orrery::linalg {

/// Its range holds the square of any double, so a check neither overflows nor underflows before the result
/// does.
using Wide = long double;

/// A result is wrong, or cannot be trusted.
class ORRERY_API NumericalError : public Error {
 public:
  using Error::Error;
};

/// @throws NumericalError unless the scaled residual is at most 30, as in LAPACK's own tests.
ORRERY_API void require_small(double residual);

/// The square root of the sum of the squares of all entries.
template <class T>
ORRERY_API Wide frobenius_norm(const TiledMatrix<T>& A);

/// The diagonal entries of a square matrix.
template <class T>
ORRERY_API std::vector<double> diagonal(const TiledMatrix<T>& A);

/// Keeps, in a few vectors, all that the checks need of the inputs, which the run overwrites.
template <class T>
class ORRERY_API CholeskyCheck {
 public:
  /// `B` is null if there is nothing to solve.
  CholeskyCheck(const TiledMatrix<T>& A, const TiledMatrix<T>* B);

  /// A x against L (L^T x).
  double factor_residual(const TiledMatrix<T>& L) const;
  /// B z against L (L^T (X z)). Throws NumericalError if a column of X is lost to underflow in single
  /// precision.
  double solution_residual(const TiledMatrix<T>& L, const TiledMatrix<T>& X) const;
  /// B z against A (X z), for a solve that has left A as it was. It is judged over all rows at once.
  double refined_residual(const TiledMatrix<T>& A, const TiledMatrix<T>& X) const;
  /// An estimate of the reciprocal condition number in the 1-norm, of A scaled to a unit diagonal.
  double rcond(const TiledMatrix<T>& L) const;

 private:
  std::vector<double> scale_;  ///< The reciprocal square roots of A's diagonal.
  double scaled_norm_;
  detail::Column x_;
  detail::Column ax_;
  detail::Column b_columns_;  ///< Their `squares` are the squared norms of B's columns, with its rows scaled.
  detail::Column z_;
  detail::Column bz_;
};

/// C x against op(A) (op(B) x). Throws NumericalError if C is lost to underflow in single precision.
template <class T>
ORRERY_API double product_residual(const TiledMatrix<T>& A, Op op_a, const TiledMatrix<T>& B, Op op_b,
                                   const TiledMatrix<T>& C);

}  // namespace orrery::linalg

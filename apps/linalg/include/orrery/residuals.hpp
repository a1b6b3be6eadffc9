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
template <class T>
struct Terms {
  linalg::WithPrecision<T, long double> sum = 0;
  long double squares = 0;

  Terms operator+(const Terms& other) const { return {sum + other.sum, squares + other.squares}; }
};
template <class T>
using Column = std::vector<Terms<T>>;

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
ORRERY_API Wide frobenius_norm(const TiledView<T>& A);

/// Keeps, in a few vectors, all that the checks need of the inputs, which the run overwrites.
template <class T>
class ORRERY_API CholeskyCheck {
 public:
  /// `B` is null if there is nothing to solve.
  CholeskyCheck(const TiledView<T>& A, const std::type_identity_t<TiledView<T>>* B);

  /// A x against L (L^H x).
  double factor_residual(const TiledView<T>& L) const;
  /// B z against L (L^H (X z)). Throws NumericalError if a column of X is lost to underflow in single
  /// precision.
  double solution_residual(const TiledView<T>& L, const TiledView<T>& X) const;
  /// B z against A (X z), for a solve that has left A as it was. It is judged over all rows at once.
  double refined_residual(const TiledView<T>& A, const TiledView<T>& X) const;
  /// An estimate of the reciprocal condition number in the 1-norm, of A scaled to a unit diagonal.
  double rcond(const TiledView<T>& L) const;

 private:
  std::vector<double> scale_;  ///< The reciprocal square roots of A's diagonal.
  double scaled_norm_;
  detail::Column<T> x_;
  detail::Column<T> ax_;
  detail::Column<T>
      b_columns_;  ///< Their `squares` are the squared norms of B's columns, with its rows scaled.
  detail::Column<T> z_;
  detail::Column<T> bz_;
};

/// Likewise for the LU factorisation of a square matrix. Its residuals are in norm and relative to A, as
/// LAPACK's are, so they also show pivots that have grown too large.
template <class T>
class ORRERY_API LuCheck {
 public:
  /// `B` is null if there is nothing to solve.
  LuCheck(const TiledView<T>& A, const std::type_identity_t<TiledView<T>>* B);

  /// P A x against L (U x).
  double factor_residual(const TiledView<T>& factors, const Pivots& pivots) const;
  /// (y^T A) X against y^T B. Throws NumericalError if a column of X is lost to underflow in single
  /// precision.
  double solution_residual(const TiledView<T>& X) const;
  /// An estimate of the reciprocal condition number in the 1-norm, of A with its rows and columns scaled to a
  /// largest entry of about 1.
  double rcond(const TiledView<T>& factors, const Pivots& pivots) const;

 private:
  std::vector<double> row_scale_;
  std::vector<double> col_scale_;
  double scaled_norm_;
  detail::Column<T> x_;
  detail::Column<T> ax_;
  detail::Column<T> ya_;
  detail::Column<T> yb_;
};

/// Likewise for QR. If there is a `B` and A has more columns than rows, it is for the factors of
/// `A.adjoint()`, as `qr_solve` takes them.
template <class T>
class ORRERY_API QrCheck {
 public:
  QrCheck(const TiledView<T>& A, const std::type_identity_t<TiledView<T>>* B);

  /// A x against Q (R x), and its length against that of R x. It applies Q by `apply_q`.
  double factor_residual(const TiledView<T>& factors, const Reflectors<T>& reflectors) const;
  /// A combination of the normal equations, or for a wide matrix, of the equations themselves.
  double solution_residual(const TiledView<T>& X) const;
  /// An estimate of the reciprocal condition number in the 1-norm, of R with its columns scaled to a length
  /// of about 1. The factors must not be wide.
  double rcond(const TiledView<T>& factors) const;

 private:
  detail::Column<T> x_;
  detail::Column<T> ax_;
  detail::Column<T> ya_;
  detail::Column<T> yb_;
};

/// C x against op(A) (op(B) x). Throws NumericalError if C is lost to underflow in single precision.
template <class T>
ORRERY_API double product_residual(const TiledView<T>& A, Op op_a, const TiledView<T>& B, Op op_b,
                                   const TiledView<T>& C);

}  // namespace orrery::linalg

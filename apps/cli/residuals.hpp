#pragma once

#include <stdexcept>

#include "checks.hpp"

namespace orrery::cli {

// Scaled residuals: about 1 or less for a result that has only rounding errors. Each applies both sides of an
// equation to one probe vector, and judges each row by the size of its own terms, so that an error is not
// lost in the norm of the whole matrix. All are collective.

/// The result is wrong (exit status 1).
class NumericalError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws NumericalError unless the residual is small enough.
void require_small(double residual);

/// Keeps, in a few vectors, all that the checks need of the inputs, which the run overwrites.
template <class T>
class CholeskyCheck {
 public:
  /// `B` is null if there is nothing to solve.
  CholeskyCheck(const TiledMatrix<T>& A, const TiledMatrix<T>* B);

  /// A x against L (L^T x).
  double factor_residual(const TiledMatrix<T>& L) const;
  /// B z against L (L^T (X z)). Throws NumericalError if a column of X is lost to underflow in single
  /// precision.
  double solution_residual(const TiledMatrix<T>& L, const TiledMatrix<T>& X) const;
  /// An estimate of the reciprocal condition number in the 1-norm, of A scaled to a unit diagonal.
  double rcond(const TiledMatrix<T>& L) const;

 private:
  std::vector<double> scale_;  ///< The reciprocal square roots of A's diagonal.
  double scaled_norm_;
  Column x_;
  Column ax_;
  Column b_columns_;  ///< Their `squares` are the squared norms of B's columns, with its rows scaled.
  Column z_;
  Column bz_;
};

/// C x against op(A) (op(B) x). Throws NumericalError if C is lost to underflow in single precision.
template <class T>
double product_residual(const TiledMatrix<T>& A, linalg::Op op_a, const TiledMatrix<T>& B, linalg::Op op_b,
                        const TiledMatrix<T>& C);

}  // namespace orrery::cli

#pragma once

#include <stdexcept>

#include "checks.hpp"

namespace orrery::cli {

// Scaled residuals: about 1 or less for a result that has only rounding errors. Each applies both sides of an
// equation to one probe vector. All are collective.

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
  /// x^T B against (A x)^T X.
  double solution_residual(const TiledMatrix<T>& X) const;

 private:
  Column x_;
  Column ax_;
  Wide norm_a_;
  Column xb_;
};

/// C x against op(A) (op(B) x).
template <class T>
double product_residual(const TiledMatrix<T>& A, linalg::Op op_a, const TiledMatrix<T>& B, linalg::Op op_b,
                        const TiledMatrix<T>& C);

}  // namespace orrery::cli

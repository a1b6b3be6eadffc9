// Numbers that describe a matrix. Each call waits for the tasks that write the entries that it needs, and
// returns the same on every rank. If one of those tasks has failed, it throws the `TaskError` on every rank.
#pragma once

#include <vector>

#include <orrery/linalg/lu.hpp>

namespace orrery::linalg {

/// The norms of a matrix.
enum class Norm : std::uint8_t {
  frobenius,  ///< The square root of the sum of the squares of the magnitudes.
  one,        ///< The largest sum of the magnitudes in a column.
  infinity,   ///< The largest sum of the magnitudes in a row.
  max         ///< The largest magnitude.
};

/// Returns the norm, which is NaN if an entry is. It overflows only if the result does not fit a `double`.
template <class T>
ORRERY_API double norm(const TiledView<T>& A, Norm which = Norm::frobenius, Site site = Site::current());

/// Returns the entries of the diagonal, in double precision.
template <class T>
ORRERY_API std::vector<WithPrecision<T, double>> diagonal(const TiledView<T>& A, Site site = Site::current());

/// Returns the sum of the diagonal, in double precision.
template <class T>
ORRERY_API WithPrecision<T, double> trace(const TiledView<T>& A, Site site = Site::current());

/// A determinant, as `sign * exp(log_magnitude)`, so that it neither overflows nor underflows.
template <class T>
struct LogDeterminant {
  /// It has magnitude 1, or is 0 for a determinant of 0.
  T sign;
  double log_magnitude;
};

/// Returns the determinant of a square triangle.
template <class T>
ORRERY_API LogDeterminant<T> triangular_log_determinant(const TiledView<T>& A, Site site = Site::current());
/// Returns the logarithm of the determinant of the matrix that `cholesky` has factored.
template <class T>
ORRERY_API double cholesky_log_determinant(const TiledView<T>& factor, Site site = Site::current());
/// Returns the determinant of the square matrix that `lu` has factored.
template <class T>
ORRERY_API LogDeterminant<T> lu_log_determinant(const TiledView<T>& factors, const Pivots& pivots,
                                                Site site = Site::current());

/// Estimates the reciprocal of the condition number of a square triangle, in the 1-norm, by the method of
/// Hager and Higham. The estimate is never too small, and is usually within a factor of 3. It is 0 for a
/// singular matrix. It takes about five solves with one right-hand side.
template <class T>
ORRERY_API double triangular_rcond(const TiledView<T>& A, Site site = Site::current());
/// Likewise for the matrix that `cholesky` has factored.
/// @param one_norm The 1-norm of that matrix, from before the factorisation.
template <class T>
ORRERY_API double cholesky_rcond(const TiledView<T>& factor, double one_norm, Site site = Site::current());
/// Likewise for the square matrix that `lu` has factored.
template <class T>
ORRERY_API double lu_rcond(const TiledView<T>& factors, double one_norm, Site site = Site::current());

}  // namespace orrery::linalg

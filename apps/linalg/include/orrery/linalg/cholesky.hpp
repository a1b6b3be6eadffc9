#pragma once

#include <orrery/linalg/blas.hpp>

namespace orrery::linalg {

/// Submits the Cholesky factorisation A = L L^H, or for an upper triangle A = U^H U. If A is not positive
/// definite, `Runtime::wait` throws a `TaskError` that `failed_minor` recognises.
/// @param A A triangle of a Hermitian matrix, which is overwritten with the factor. Of a general view, the
///   lower triangle is used. The other is neither read nor written, so it need not be initialised.
/// @param step If given, only this step is submitted. There is one step for each column of tiles.
template <class T>
ORRERY_API void cholesky(const TiledView<T>& A, Step step = {}, Site site = Site::current());

/// Tells whether an error means that `cholesky` was given a matrix that is not positive definite.
/// @return The order of the first leading minor that is not positive definite, as in LAPACK's `INFO`, or
///   nothing if the error has another cause.
ORRERY_API std::optional<std::int64_t> failed_minor(const TaskError& error);

/// Submits the solution of A X = B.
/// @param factor The view that `cholesky` has factored.
/// @param B The right-hand sides, which are overwritten with X.
/// @param step If given, only this step is submitted. There are two steps for each row of tiles.
template <class T>
ORRERY_API void cholesky_solve(const TiledView<T>& factor, const TiledView<T>& B, Step step = {},
                               Site site = Site::current());

/// Submits overwriting the view that `cholesky` has factored with the same triangle of A^-1.
template <class T>
ORRERY_API void cholesky_inverse(const TiledView<T>& factor, Site site = Site::current());

}  // namespace orrery::linalg

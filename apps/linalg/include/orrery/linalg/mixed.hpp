#pragma once

#include <string>

#include <orrery/linalg/lu.hpp>

namespace orrery::linalg {

/// The two types of double precision.
template <class T>
concept DoublePrecision = Number<T> && std::same_as<RealOf<T>, double>;

/// Tells how a solve in mixed precision has found its solution.
struct MixedSolution {
  /// Why it has solved in double precision after all; empty if the refinement has converged.
  std::string fallback;
  /// The number of solves with the factor of lower precision.
  int iterations = 0;
};

/// Solves A X = B to the accuracy of `cholesky` and `cholesky_solve` in double precision, but factors A in a
/// lower one: on a CUDA device's tensor cores, and in single precision elsewhere. It then refines the
/// solution. If that does not converge, it solves in double precision by itself. It begins and ends with
/// `Runtime::wait`. It needs half as much memory again as A's triangle takes.
/// @param A A triangle of a Hermitian positive definite matrix, as for `cholesky`. It is unchanged if the
///   refinement converges, and is otherwise overwritten as by `cholesky`.
/// @param B The right-hand sides, which are overwritten with X.
/// @return The same on all ranks.
/// @throws TaskError If A is not positive definite, which `failed_minor` recognises, or if an earlier task
///   has failed.
template <DoublePrecision T>
ORRERY_API MixedSolution mixed_solve(const TiledView<T>& A, const TiledView<T>& B,
                                     Site site = Site::current());

/// Does the same for any square matrix, by `lu` and `lu_solve`.
/// @param pivots Made for A. They receive the pivots if the solve falls back to double precision.
/// @throws TaskError If A is singular, which `failed_pivot` recognises, or if an earlier task has failed.
template <DoublePrecision T>
ORRERY_API MixedSolution mixed_lu_solve(const TiledView<T>& A, const TiledView<T>& B, Pivots& pivots,
                                        Site site = Site::current());
/// The same, for a caller who has no use for the factors.
template <DoublePrecision T>
MixedSolution mixed_lu_solve(const TiledView<T>& A, const TiledView<T>& B, Site site = Site::current()) {
  Pivots pivots{A, site};
  return mixed_lu_solve(A, B, pivots, site);
}

}  // namespace orrery::linalg

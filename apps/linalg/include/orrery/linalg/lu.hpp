#pragma once

#include <memory>
#include <vector>

#include <orrery/linalg/blas.hpp>

namespace orrery::linalg {

struct Panels;

/// The row interchanges of an LU factorisation. They are distributed data, which its tasks fill in.
class ORRERY_API Pivots {
 public:
  /// Makes room for the pivots of A. It is needed only to submit `lu` in steps.
  template <class T>
  explicit Pivots(const TiledView<T>& A, Site site = Site::current());
  /// Takes the pivots of factors that were computed elsewhere, in the form that `interchanges` returns. All
  /// ranks give the same.
  /// @throws UsageError Unless there is one for each entry of A's diagonal, and each names its own row of A
  /// or
  ///   a later one.
  template <class T>
  Pivots(const TiledView<T>& A, const std::vector<std::int64_t>& interchanges, Site site = Site::current());

  /// Returns the number of steps of the factorisation.
  std::int64_t steps() const { return storage_.tiles().cols; }
  /// Waits for the pivots, and returns them on every rank. Row i was interchanged with row `result[i]`, in
  /// the order of i. Rows count from 0, as in SciPy's `lu_factor`.
  /// @throws TaskError If the factorisation has failed.
  std::vector<std::int64_t> interchanges(Site site = Site::current()) const;

  /// Returns the matrix that holds them, for a checkpoint. Generate its entries before the first step, so
  /// that all can be saved.
  TiledMatrix<std::int64_t>& storage() { return storage_; }
  const TiledMatrix<std::int64_t>& storage() const { return storage_; }
  const Panels& panels() const { return *panels_; }

 private:
  std::shared_ptr<const Panels> panels_;
  TiledMatrix<std::int64_t> storage_;
};

/// Submits the LU factorisation with partial pivoting P A = L U, of a matrix of any shape. It overwrites A
/// with `A.lower().unit()` and `A.upper()`. If a pivot is exactly zero, `Runtime::wait` throws a `TaskError`
/// that `failed_pivot` recognises.
/// @param pivots Made for this view, and receives P.
/// @param step If given, only this one of the `pivots.steps()` steps is submitted.
template <class T>
ORRERY_API void lu(const TiledView<T>& A, Pivots& pivots, Step step = {}, Site site = Site::current());
/// Submits the whole factorisation, and returns its pivots.
template <class T>
Pivots lu(const TiledView<T>& A, Site site = Site::current()) {
  Pivots pivots{A, site};
  lu(A, pivots, {}, site);
  return pivots;
}

/// Submits the solution of op(A) X = B, which overwrites B.
/// @param factors,pivots What `lu` has made of the square matrix A.
template <class T>
ORRERY_API void lu_solve(const TiledView<T>& factors, const Pivots& pivots, const TiledView<T>& B,
                         Op op = Op::none, Site site = Site::current());

/// Submits overwriting the factors of a square matrix with its inverse. It needs memory for a copy of L.
template <class T>
ORRERY_API void lu_inverse(const TiledView<T>& factors, const Pivots& pivots, Site site = Site::current());

/// Submits B = P B, or if `op` transposes, B = P^T B.
template <class T>
ORRERY_API void permute_rows(const Pivots& pivots, Op op, const TiledView<T>& B, Site site = Site::current());

}  // namespace orrery::linalg

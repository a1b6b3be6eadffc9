#pragma once

#include <memory>

#include <orrery/linalg/blas.hpp>

namespace orrery::linalg {

class ReductionTree;

/// The shape of the tree by which QR reduces each column of tiles. Groups of tiles, the *leaves*, are
/// factored independently, and their triangles are then merged in pairs.
struct TreeShape {
  /// The most tiles in a leaf. If it is 0, it is chosen for the hardware.
  std::int64_t leaf = 0;
  /// If it is 0, a leaf has tiles of one rank. Otherwise, it has rows of tiles that are a multiple of this
  /// apart, so that the tree does not depend on the ranks.
  std::int64_t period = 0;
};

/// What a QR factorisation needs besides its matrix to stand for Q. It is distributed data, which the
/// factorisation's tasks fill in.
template <class T>
class ORRERY_API Reflectors {
 public:
  /// Makes room for the factorisation of A. It is needed only to submit `qr` in steps, or to choose its tree.
  explicit Reflectors(const TiledView<T>& A, TreeShape shape = {}, Site site = Site::current());

  /// Returns the number of steps of the factorisation.
  std::int64_t steps() const;
  /// Returns the shape, with the size of leaf that has been chosen.
  TreeShape shape() const;

  /// Returns the matrix that holds them, for a checkpoint. Generate its entries before the first step, so
  /// that all can be saved.
  TiledMatrix<T>& storage() { return storage_; }
  const TiledMatrix<T>& storage() const { return storage_; }
  const ReductionTree& tree() const { return *tree_; }

 private:
  std::shared_ptr<const ReductionTree> tree_;
  TiledMatrix<T> storage_;
};

/// Submits the factorisation A = Q R, of a matrix of any shape. It leaves R in `A.upper()`. The rest of A and
/// the reflectors together stand for the unitary matrix Q, in a form that is not LAPACK's.
/// @param reflectors Made for this view.
/// @param step If given, only this one of the `reflectors.steps()` steps is submitted.
template <class T>
ORRERY_API void qr(const TiledView<T>& A, Reflectors<T>& reflectors, Step step = {},
                   Site site = Site::current());
/// Submits the whole factorisation, and returns its reflectors.
template <class T>
Reflectors<T> qr(const TiledView<T>& A, Site site = Site::current()) {
  Reflectors<T> reflectors{A, {}, site};
  qr(A, reflectors, {}, site);
  return reflectors;
}

/// Submits B = op(Q) B from the left, or B = B op(Q) from the right.
/// @param factors,reflectors What `qr` has made of a matrix of m rows. Q is m by m.
template <class T>
ORRERY_API void apply_q(Side side, Op op, const TiledView<T>& factors, const Reflectors<T>& reflectors,
                        const TiledView<T>& B, Site site = Site::current());

/// Submits overwriting the matrix `Q` with the first columns of Q. It has m rows and at most m columns, and
/// may be unwritten.
template <class T>
ORRERY_API void form_q(const TiledView<T>& factors, const Reflectors<T>& reflectors, const TiledView<T>& Q,
                       Site site = Site::current());

/// Submits the solution of the least-squares problem that `least_squares` describes.
/// @param factors,reflectors What `qr` has made of A, or if A has more columns than rows, of `A.adjoint()`.
///   Pass the view of A itself in either case.
template <class T>
ORRERY_API void qr_solve(const TiledView<T>& factors, const Reflectors<T>& reflectors, const TiledView<T>& B,
                         const TiledView<T>& X, Site site = Site::current());

/// Submits finding the X that minimises the norm of A X - B, or if A has more columns than rows, the solution
/// of A X = B that has the least norm. If A is rank-deficient up to rounding, `Runtime::wait` throws a
/// `TaskError` that `failed_pivot` recognises.
/// @param A It is overwritten with its factors.
/// @param B The right-hand sides, which are left unchanged.
/// @param X It may be unwritten.
template <class T>
ORRERY_API void least_squares(const TiledView<T>& A, const TiledView<T>& B, const TiledView<T>& X,
                              Site site = Site::current());

}  // namespace orrery::linalg

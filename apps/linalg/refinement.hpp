#pragma once

#include <vector>

#include <orrery/residuals.hpp>

#include "equilibration.hpp"

namespace orrery::linalg {

/// The vectors of an iterative refinement for A X = B, and the work on them that the host does. It is all in
/// terms of the equilibrated matrix.
///
/// One more column, the *probe*, solves A x = 0 from a random start. Its first residual estimates the norm of
/// the matrix. And it shrinks only if the refinement converges in every direction, which it does not for a
/// singular matrix whose right-hand sides happen to be consistent. All calls are collective.
template <class T>
class Refinement {
 public:
  using Low = WithPrecision<T, float>;

  /// The vectors have tiles of this height, which are dealt as the first column of `distribution` is.
  Refinement(const TiledView<T>& B, std::int64_t tile, const Distribution& distribution, Equilibration scale,
             Site site);

  /// Sets `correction` to the residual, scaled to the range of single precision.
  void scale_residual();
  /// Once `correction` has been solved for: adds it to `solution`, and sets `residual` to B.
  void correct();
  enum class Verdict : std::uint8_t { goes_on, converged, stalled };
  /// Once A times `solution` has been subtracted from `residual`. A failed task counts as a stall.
  Verdict judge();
  /// Overwrites B with the solution.
  void deliver();

  TiledMatrix<T> solution;
  TiledMatrix<T> residual;
  TiledMatrix<Low> correction;

 private:
  using Norms = std::vector<Wide>;

  /// Calls `visit(i, first)` for this rank's rows of tiles, where `first` is the tile's first row in the
  /// matrix.
  void for_own_rows(const std::function<void(std::int64_t, std::int64_t)>& visit);
  void reset_residual();
  /// The 2-norms of the columns, with each row i multiplied by `weight(i)`.
  Norms norms_of(const TiledMatrix<T>& vectors, const auto& weight);
  Norms residual_norms();
  void drop_copies_of(const auto& matrix);

  Runtime& runtime_;
  Runtime::Site site_;
  TiledView<T> b_;
  Equilibration scale_;
  std::int64_t probe_;
  /// This rank has met a failed task.
  bool has_failed_ = false;
  Norms of_residual_;
  /// An estimate of the Frobenius norm; 0 until the first residual.
  Wide of_matrix_ = 0;
  /// The last backward error of each column, and for the probe its last norm.
  Norms errors_;
  std::vector<bool> is_done_;
};

}  // namespace orrery::linalg

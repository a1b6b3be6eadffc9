#pragma once

#include <vector>

#include <orrery/residuals.hpp>

namespace orrery::linalg {

/// The vectors of an iterative refinement for A X = B, and the work on them that the host does. It is all in
/// terms of S A S, where S scales the diagonal to about 1, so that single precision has the range for any
/// input.
///
/// One more column, the *probe*, solves A x = 0 from a random start. Its first residual estimates the norm of
/// the matrix. And it shrinks only if the refinement converges in every direction, which it does not for a
/// singular matrix whose right-hand sides happen to be consistent. All calls are collective.
class Refinement {
 public:
  /// Each row of B's tiles must be on the rank that `distribution` gives that row's first tile.
  Refinement(TiledMatrix<double>& B, const Distribution& distribution, std::vector<double> scale,
             Runtime::Site site);

  /// Sets `correction` to the residual, scaled to the range of single precision.
  void scale_residual();
  /// Once `correction` has been solved for: adds it to `solution`, and sets `residual` to B.
  void correct();
  enum class Verdict : std::uint8_t { goes_on, converged, stalled };
  /// Once A times `solution` has been subtracted from `residual`. A failed task counts as a stall.
  Verdict judge();
  /// Overwrites B with the solution.
  void deliver();

  TiledMatrix<double> solution;
  TiledMatrix<double> residual;
  TiledMatrix<float> correction;

 private:
  using Norms = std::vector<Wide>;

  /// Calls `visit(i, first)` for this rank's rows of tiles, where `first` is the tile's first row in the
  /// matrix.
  void for_own_rows(const std::function<void(std::int64_t, std::int64_t)>& visit);
  void copy_right_hand_sides(std::int64_t i);
  /// The 2-norms of the columns, with the rows multiplied by S or by its inverse.
  Norms norms_of(const TiledMatrix<double>& vectors, int power);
  void drop_copies_of(const auto& matrix);

  Runtime& runtime_;
  Runtime::Site site_;
  TiledMatrix<double>& b_;
  std::vector<double> scale_;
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

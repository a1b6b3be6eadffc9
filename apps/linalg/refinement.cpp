#include "refinement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <orrery/test_matrices.hpp>

namespace orrery::linalg {
namespace {

constexpr Wide epsilon = std::numeric_limits<double>::epsilon();
/// The probe's entries start with a variance of 1, and so does its part along any one direction.
constexpr Wide vanished_probe = 1e-4;

template <class T>
TiledMatrix<T> vectors_like(const TiledMatrix<double>& B, const Distribution& distribution,
                            Runtime::Site site) {
  const std::int64_t cols = B.size().cols + 1;
  return {B.runtime(), {B.size().rows, cols}, {B.tile_size().rows, cols}, distribution, {}, site};
}

}  // namespace

void Refinement::drop_copies_of(const auto& matrix) {
  for (std::int64_t j = 0; j < matrix.tiles().cols; ++j) {
    for (std::int64_t i = 0; i < matrix.tiles().rows; ++i) runtime_.drop_copies(matrix(i, j), site_);
  }
}

Refinement::Refinement(TiledMatrix<double>& B, const Distribution& distribution, std::vector<double> scale,
                       Runtime::Site site)
    : solution{vectors_like<double>(B, distribution, site)},
      residual{vectors_like<double>(B, distribution, site)},
      correction{vectors_like<float>(B, distribution, site)},
      runtime_{B.runtime()},
      site_{site},
      b_{B},
      scale_{std::move(scale)},
      probe_{B.size().cols},
      errors_(probe_ + 1, std::numeric_limits<Wide>::infinity()),
      is_done_(probe_ + 1) {
  for_own_rows([this](std::int64_t i, std::int64_t first) {
    copy_right_hand_sides(i);
    const auto x = runtime_.overwrite(solution(i, 0), site_);
    std::fill_n(x->data, x->rows * probe_, 0);
    for (std::int64_t row = 0; row < x->rows; ++row)
      (*x)(row, probe_) = std::sqrt(12.0) * random_entry(Stream::probe, first + row, 1) * scale_[first + row];
  });
  of_residual_ = norms_of(residual, 1);
}

void Refinement::for_own_rows(const std::function<void(std::int64_t, std::int64_t)>& visit) {
  try {
    for (const TileIndex tile : solution.owned_tiles(Tiles::all)) {
      if (!has_failed_) visit(tile.row, tile.row * solution.tile_size().rows);
    }
  } catch (const TaskError&) {
    has_failed_ = true;
  }
}

void Refinement::copy_right_hand_sides(std::int64_t i) {
  const auto r = runtime_.overwrite(residual(i, 0), site_);
  for (std::int64_t j = 0; j < b_.tiles().cols; ++j) {
    const auto b = runtime_.read(b_(i, j), site_);
    Matrix<double>::copy(*b, r->block(0, j * b_.tile_size().cols, b->rows, b->cols));
  }
  std::fill_n(&(*r)(0, probe_), r->rows, 0);
}

Refinement::Norms Refinement::norms_of(const TiledMatrix<double>& vectors, int power) {
  Norms norms(probe_ + 1);
  for_own_rows([&](std::int64_t i, std::int64_t first) {
    const auto tile = runtime_.read(vectors(i, 0), site_);
    for (std::int64_t j = 0; j < tile->cols; ++j) {
      Wide squares = 0;
      for (std::int64_t row = 0; row < tile->rows; ++row) {
        const Wide scaled =
            Wide{(*tile)(row, j)} * (power > 0 ? scale_[first + row] : 1 / scale_[first + row]);
        squares += scaled * scaled;
      }
      norms[j] += squares;
    }
  });
  if (has_failed_) std::ranges::fill(norms, std::numeric_limits<Wide>::quiet_NaN());
  runtime_.all_reduce(std::span{norms});
  for (Wide& norm : norms) norm = std::sqrt(norm);
  return norms;
}

void Refinement::scale_residual() {
  drop_copies_of(correction);
  for_own_rows([this](std::int64_t i, std::int64_t first) {
    const auto r = runtime_.read(residual(i, 0), site_);
    const auto d = runtime_.overwrite(correction(i, 0), site_);
    for (std::int64_t j = 0; j < d->cols; ++j) {
      const Wide factor = is_done_[j] || of_residual_[j] == 0 ? 0 : 1 / of_residual_[j];
      for (std::int64_t row = 0; row < d->rows; ++row)
        (*d)(row, j) = static_cast<float>(factor * (*r)(row, j) * scale_[first + row]);
    }
  });
}

void Refinement::correct() {
  drop_copies_of(solution);
  drop_copies_of(residual);
  for_own_rows([this](std::int64_t i, std::int64_t first) {
    const auto d = runtime_.read(correction(i, 0), site_);
    const auto x = runtime_.write(solution(i, 0), site_);
    for (std::int64_t j = 0; j < d->cols; ++j) {
      for (std::int64_t row = 0; row < d->rows; ++row)
        (*x)(row, j) += static_cast<double>(of_residual_[j] * (*d)(row, j) * scale_[first + row]);
    }
    copy_right_hand_sides(i);
  });
}

/// The backward error is relative to the Frobenius norm. A solve in double precision leaves a few epsilons of
/// the 2-norm, which is smaller by at most the root of the order. So a column is done at that level, or else
/// once rounding keeps it from getting there.
Refinement::Verdict Refinement::judge() {
  const Norms of_solution = norms_of(solution, -1);
  of_residual_ = norms_of(residual, 1);
  const Wide root = std::sqrt(static_cast<Wide>(scale_.size()));
  if (of_matrix_ == 0) of_matrix_ = std::max(of_residual_[probe_], root / 2);
  for (std::int64_t j = 0; j <= probe_; ++j) {
    if (!std::isfinite(of_residual_[j] + of_solution[j])) return Verdict::stalled;
    if (is_done_[j]) continue;
    const Wide backward_error = of_residual_[j] == 0 ? 0 : of_residual_[j] / (of_matrix_ * of_solution[j]);
    const Wide error = j == probe_ ? of_solution[j] : backward_error;
    const bool has_gained = error < std::exchange(errors_[j], error) / 2;
    is_done_[j] = error <= (j == probe_ ? vanished_probe : has_gained ? 2 * epsilon / root : epsilon);
    if (!is_done_[j] && !has_gained) return Verdict::stalled;
  }
  return std::ranges::count(is_done_, false) == 0 ? Verdict::converged : Verdict::goes_on;
}

void Refinement::deliver() {
  drop_copies_of(b_);
  for_own_rows([this](std::int64_t i, std::int64_t /*first*/) {
    const auto x = runtime_.read(solution(i, 0), site_);
    for (std::int64_t j = 0; j < b_.tiles().cols; ++j) {
      const auto b = runtime_.overwrite(b_(i, j), site_);
      Matrix<double>::copy(x->block(0, j * b_.tile_size().cols, b->rows, b->cols), *b);
    }
  });
}

}  // namespace orrery::linalg

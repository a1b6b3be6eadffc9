#include "refinement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <orrery/test_matrices.hpp>

#include "algorithms.hpp"

namespace orrery::linalg {
namespace {

constexpr Wide epsilon = std::numeric_limits<double>::epsilon();
/// The probe's entries start with a variance of 1, and so does its part along any one direction.
constexpr Wide vanished_probe = 1e-4;

template <class Entry, class T>
TiledMatrix<Entry> vectors_like(const TiledView<T>& B, std::int64_t tile, const Distribution& distribution,
                                Site site) {
  const std::int64_t cols = B.size().cols + 1;
  return {B.matrix().runtime(), {B.size().rows, cols}, {tile, cols}, distribution, {}, site};
}

template <class T>
WithPrecision<T, Wide> widened(T value) {
  return value;
}

}  // namespace

template <class T>
void Refinement<T>::drop_copies_of(const auto& matrix) {
  for (std::int64_t j = 0; j < matrix.tiles().cols; ++j) {
    for (std::int64_t i = 0; i < matrix.tiles().rows; ++i) runtime_.drop_copies(matrix(i, j), site_);
  }
}

template <class T>
Refinement<T>::Refinement(const TiledView<T>& B, std::int64_t tile, const Distribution& distribution,
                          Equilibration scale, Site site)
    : solution{vectors_like<T>(B, tile, distribution, site)},
      residual{vectors_like<T>(B, tile, distribution, site)},
      correction{vectors_like<Low>(B, tile, distribution, site)},
      runtime_{B.matrix().runtime()},
      site_{site},
      b_{B},
      scale_{std::move(scale)},
      probe_{B.size().cols},
      errors_(probe_ + 1, std::numeric_limits<Wide>::infinity()),
      is_done_(probe_ + 1) {
  for_own_rows([this](std::int64_t i, std::int64_t first) {
    const auto x = runtime_.overwrite(solution(i, 0), site_);
    std::fill_n(x->data, x->rows * probe_, T{0});
    for (std::int64_t row = 0; row < x->rows; ++row)
      (*x)(row, probe_) =
          std::sqrt(12.0) * random_entry(Stream::probe, first + row, 1) * scale_.cols[first + row];
  });
  reset_residual();
  of_residual_ = residual_norms();
}

template <class T>
void Refinement<T>::for_own_rows(const std::function<void(std::int64_t, std::int64_t)>& visit) {
  try {
    for (const TileIndex tile : solution.owned_tiles(Tiles::all)) {
      if (!has_failed_) visit(tile.row, tile.row * solution.tile_size().rows);
    }
  } catch (const TaskError&) {
    has_failed_ = true;
  }
}

template <class T>
void Refinement<T>::reset_residual() {
  BlasTasks<T> tasks{runtime_, site_};
  submit_add(tasks, 1, b_, 0, residual.block(0, 0, b_.size().rows, probe_));
  submit_fill(tasks, 0, 0, 0, residual.block(0, probe_, b_.size().rows, 1));
}

template <class T>
typename Refinement<T>::Norms Refinement<T>::norms_of(const TiledMatrix<T>& vectors, const auto& weight) {
  Norms norms(probe_ + 1);
  for_own_rows([&](std::int64_t i, std::int64_t first) {
    const auto tile = runtime_.read(vectors(i, 0), site_);
    for (std::int64_t j = 0; j < tile->cols; ++j) {
      Wide squares = 0;
      for (std::int64_t row = 0; row < tile->rows; ++row)
        squares += std::norm(widened((*tile)(row, j)) * Wide{weight(first + row)});
      norms[j] += squares;
    }
  });
  if (has_failed_) std::ranges::fill(norms, std::numeric_limits<Wide>::quiet_NaN());
  runtime_.all_reduce(std::span{norms});
  for (Wide& norm : norms) norm = std::sqrt(norm);
  return norms;
}

template <class T>
typename Refinement<T>::Norms Refinement<T>::residual_norms() {
  return norms_of(residual, [this](std::int64_t i) { return scale_.rows[i]; });
}

template <class T>
void Refinement<T>::scale_residual() {
  drop_copies_of(correction);
  for_own_rows([this](std::int64_t i, std::int64_t first) {
    const auto r = runtime_.read(residual(i, 0), site_);
    const auto d = runtime_.overwrite(correction(i, 0), site_);
    for (std::int64_t j = 0; j < d->cols; ++j) {
      const Wide factor = is_done_[j] || of_residual_[j] == 0 ? 0 : 1 / of_residual_[j];
      for (std::int64_t row = 0; row < d->rows; ++row)
        (*d)(row, j) = static_cast<Low>(factor * widened((*r)(row, j)) * Wide{scale_.rows[first + row]});
    }
  });
}

template <class T>
void Refinement<T>::correct() {
  drop_copies_of(solution);
  for_own_rows([this](std::int64_t i, std::int64_t first) {
    const auto d = runtime_.read(correction(i, 0), site_);
    const auto x = runtime_.write(solution(i, 0), site_);
    for (std::int64_t j = 0; j < d->cols; ++j) {
      for (std::int64_t row = 0; row < d->rows; ++row)
        (*x)(row, j) +=
            static_cast<T>(of_residual_[j] * widened((*d)(row, j)) * Wide{scale_.cols[first + row]});
    }
  });
  reset_residual();
}

/// The backward error is relative to the Frobenius norm. A solve in double precision leaves a few epsilons of
/// the 2-norm, which is smaller by at most the root of the order. So a column is done at that level, or else
/// once rounding keeps it from getting there.
template <class T>
typename Refinement<T>::Verdict Refinement<T>::judge() {
  const Norms of_solution = norms_of(solution, [this](std::int64_t i) { return 1 / scale_.cols[i]; });
  of_residual_ = residual_norms();
  const Wide root = std::sqrt(static_cast<Wide>(scale_.rows.size()));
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

template <class T>
void Refinement<T>::deliver() {
  BlasTasks<T> tasks{runtime_, site_};
  submit_add(tasks, 1, solution.block(0, 0, b_.size().rows, probe_), 0, b_);
}

template class Refinement<double>;
template class Refinement<std::complex<double>>;

}  // namespace orrery::linalg

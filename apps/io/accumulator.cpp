#include "io/accumulator.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "io/input_error.hpp"
#include "kernels/instantiate.hpp"
#include "tiling.hpp"

namespace orrery::io {
namespace {

/// Under a limit, a larger batch means fewer trips to disk, but it lies outside the limit.
std::size_t batch_size_for(const Machine& machine) {
  if (machine.memory_limit == 0) return std::size_t{1} << 16;
  return std::clamp<std::size_t>(machine.memory_limit / 32 / sizeof(MatrixEntry), 1 << 10, 1 << 24);
}

std::pair<std::int64_t, std::int64_t> position(const MatrixEntry& entry, bool mirrored) {
  return mirrored ? std::pair{entry.col, entry.row} : std::pair{entry.row, entry.col};
}

}  // namespace

template <class T>
Accumulator<T>::Accumulator(std::string path, TiledMatrix<T>& A, Runtime::Site site)
    : path_{std::move(path)}, matrix_{A}, site_{site}, batch_size_{batch_size_for(A.runtime().machine())} {
  linalg::TileAccess<T>::prepare_for_owners(A, site);
  batch_.reserve(batch_size_);
}

template <class T>
void Accumulator<T>::add(const MatrixEntry& entry, bool mirrored) {
  const auto [row, col] = position(entry, mirrored);
  const Key tile{row / matrix_.tile_size().rows, col / matrix_.tile_size().cols};
  if (runs_.empty() || runs_.back().tile != tile || runs_.back().mirrored != mirrored) {
    if (matrix_.owner({tile.first, tile.second}) != matrix_.runtime().rank()) return;
    runs_.push_back({tile, batch_.size(), batch_.size(), mirrored});
  }
  batch_.push_back(entry);
  ++runs_.back().end;
  if (batch_.size() == batch_size_) flush();
}

template <class T>
void Accumulator<T>::flush() {
  std::ranges::sort(runs_);
  for (auto run = runs_.begin(); run != runs_.end();) {
    const Key key = run->tile;
    const auto tile = hold(key);
    for (; run != runs_.end() && run->tile == key; ++run) add_to(*tile, *run);
  }
  batch_.clear();
  runs_.clear();
}

template <class T>
Acquired<MatrixView<T>> Accumulator<T>::hold(Key tile) {
  const auto& handle = matrix_(tile.first, tile.second);
  if (!started_.insert(tile).second) return matrix_.runtime().write(handle, site_);
  auto fresh = matrix_.runtime().overwrite(handle, site_);
  for (std::int64_t j = 0; j < fresh->cols; ++j) std::fill_n(&(*fresh)(0, j), fresh->rows, T{0});
  return fresh;
}

template <class T>
void Accumulator<T>::add_to(MatrixView<T> tile, const Run& run) const {
  const std::int64_t top = run.tile.first * matrix_.tile_size().rows;
  const std::int64_t left = run.tile.second * matrix_.tile_size().cols;
  for (const MatrixEntry& entry : std::span{batch_}.subspan(run.begin, run.end - run.begin)) {
    const auto [row, col] = position(entry, run.mirrored);
    T& target = tile(row - top, col - left);
    const double real = std::real(target) + entry.value;
    const double imaginary = std::imag(target) + (run.mirrored ? -entry.imaginary : entry.imaginary);
    if (std::max(std::abs(real), std::abs(imaginary)) > std::numeric_limits<linalg::RealOf<T>>::max()) {
      throw InputError{
          path_, entry.line,
          fmt::format("entry ({}, {}) is too large for {} precision", entry.row + 1, entry.col + 1,
                      sizeof(linalg::RealOf<T>) == sizeof(float) ? "single" : "double")};
    }
    if constexpr (linalg::is_complex<T>) {
      target = T(real, imaginary);
    } else {
      target = static_cast<T>(real);
    }
  }
}

template <class T>
void Accumulator<T>::finish(Tiles which) {
  flush();
  for (const auto [i, j] : matrix_.owned_tiles(which)) {
    if (!started_.contains({i, j})) hold({i, j});
  }
}

#define ORRERY_INSTANCES(T) template class Accumulator<T>;
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::io

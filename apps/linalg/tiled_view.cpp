#include <fmt/format.h>

#include <orrery/tiled_matrix.hpp>

#include "kernels/instantiate.hpp"

namespace orrery {

template <class T>
TiledView<T> TiledView<T>::block(std::int64_t row, std::int64_t col, std::int64_t rows,
                                 std::int64_t cols) const {
  const Size all = size();
  if (row < 0 || col < 0 || rows < 1 || cols < 1 || rows > all.rows - row || cols > all.cols - col) {
    throw UsageError{fmt::format("a {} x {} matrix has no {} x {} block at row {} and column {}", all.rows,
                                 all.cols, rows, cols, row, col)};
  }
  if (!region_.form.is_general() && (row != col || (region_.form.is_mirrored() && rows != cols)))
    throw UsageError{"a block of a triangle must lie on its diagonal: take the block from the whole matrix"};
  return {matrix_, region_.block(row, col, rows, cols)};
}

template <class T>
TiledView<T> TiledView<T>::as(linalg::Structure structure, bool lower) const {
  if (!region_.form.is_general() && lower != region_.form.is_lower())
    throw UsageError{"this view stores only the other triangle"};
  const linalg::Region region = region_.as(structure, lower);
  if (region.form.is_mirrored() && region.rows != region.cols) {
    throw UsageError{
        fmt::format("a symmetric or Hermitian matrix must be square, not {} x {}", size().rows, size().cols)};
  }
  return {matrix_, region};
}

template <class T>
bool TiledView<T>::uses(TileIndex tile) const {
  const auto [height, width] = matrix_->tile_size();
  // The tile's first and last rows and columns within the region.
  const std::int64_t top = std::max<std::int64_t>(tile.row * height - region_.row, 0);
  const std::int64_t left = std::max<std::int64_t>(tile.col * width - region_.col, 0);
  const std::int64_t bottom = std::min(tile.row * height - region_.row + height, region_.rows) - 1;
  const std::int64_t right = std::min(tile.col * width - region_.col + width, region_.cols) - 1;
  if (top > bottom || left > right) return false;
  return region_.form.is_general() || (region_.form.stores_lower ? bottom >= left : top <= right);
}

#define ORRERY_INSTANCES(T) template class TiledView<T>;
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
ORRERY_INSTANCES(std::int64_t)
#undef ORRERY_INSTANCES

}  // namespace orrery

// Reads a view's entries on the host, where they are owned.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/entries.hpp"
#include "tiling.hpp"

namespace orrery::linalg {

/// The part of a tile that lies in a view's region.
template <class T>
struct StoredBlock {
  /// `row` and `col` are those of the tile's first entry in its matrix.
  StoredBlock(const Region& region, MatrixView<const T> tile, std::int64_t tile_row, std::int64_t tile_col)
      : form{region.form},
        row{std::max<std::int64_t>(tile_row - region.row, 0)},
        col{std::max<std::int64_t>(tile_col - region.col, 0)},
        entries{tile.block(region.row + row - tile_row, region.col + col - tile_col,
                           std::min(tile_row + tile.rows - region.row, region.rows) - row,
                           std::min(tile_col + tile.cols - region.col, region.cols) - col)} {}

  /// What it has of those rows and columns of the region, which may be nothing.
  StoredBlock within(Range rows, Range cols) const {
    StoredBlock part = *this;
    part.row = std::clamp(rows.first, row, row + entries.rows - 1);
    part.col = std::clamp(cols.first, col, col + entries.cols - 1);
    const bool is_after = rows.first > part.row || cols.first > part.col;
    part.entries = entries.block(part.row - row, part.col - col,
                                 is_after ? 0 : std::min(rows.end, row + entries.rows) - part.row,
                                 std::min(cols.end, col + entries.cols) - part.col);
    return part;
  }

  /// The block's rows in which its column j has entries of the triangle, with the diagonal.
  Range rows_in(std::int64_t j) const {
    if (form.is_general()) return {0, entries.rows};
    const std::int64_t diagonal = col + j - row;
    return form.stores_lower ? Range{std::max<std::int64_t>(diagonal, 0), entries.rows}
                             : Range{0, std::min(diagonal + 1, entries.rows)};
  }
  bool is_diagonal(std::int64_t i, std::int64_t j) const { return row + i == col + j; }
  /// What such an entry stands for, before the op applies.
  T value(std::int64_t i, std::int64_t j) const {
    if (form.is_general() || !is_diagonal(i, j)) return entries(i, j);
    if (form.structure == Structure::unit) return 1;
    return form.structure == Structure::hermitian ? without_imaginary(entries(i, j)) : entries(i, j);
  }

  /// Calls `visit(i, j, value)` for each entry of the view that the block stands for, except zeros outside a
  /// triangle.
  void for_each(const auto& visit) const {
    const auto emit = [&](std::int64_t i, std::int64_t j, T stored) {
      const T seen = form.is_conjugated() ? conjugate_of(stored) : stored;
      form.is_transposed() ? visit(j, i, seen) : visit(i, j, seen);
    };
    for (std::int64_t j = 0; j < entries.cols; ++j) {
      for (auto [i, end] = rows_in(j); i < end; ++i) {
        emit(row + i, col + j, value(i, j));
        if (form.is_mirrored() && !is_diagonal(i, j))
          emit(col + j, row + i,
               form.structure == Structure::hermitian ? conjugate_of(entries(i, j)) : entries(i, j));
      }
    }
  }

  /// Calls `visit(run, times)` with runs of adjacent entries, for work that needs only their magnitudes. The
  /// view has each entry of the run so many times.
  void for_each_run(const auto& visit) const {
    for (std::int64_t j = 0; j < entries.cols; ++j) {
      auto [first, end] = rows_in(j);
      const std::int64_t diagonal = col + j - row;
      if (!form.is_general() && diagonal >= first && diagonal < end) {
        const T entry = value(diagonal, j);
        visit(std::span{&entry, 1}, 1);
        form.stores_lower ? ++first : --end;
      }
      if (first < end) visit(std::span<const T>(&entries(first, j), end - first), form.is_mirrored() ? 2 : 1);
    }
  }

  Form form;
  /// Those of its first entry in the region.
  std::int64_t row;
  std::int64_t col;
  MatrixView<const T> entries;
};

/// Collective. Calls `visit` from several threads with the blocks of this rank's tiles that both views use.
/// Throws on all ranks if one cannot read a tile.
template <class T>
void read_blocks(const TiledView<T>& A, const TiledView<T>& also_in,
                 const std::type_identity_t<std::function<void(const StoredBlock<T>&)>>& visit,
                 Runtime::Site site) {
  const TiledMatrix<T>& matrix = A.matrix();
  std::vector<TileIndex> owned = matrix.owned_tiles(Tiles::all);
  std::erase_if(owned, [&](TileIndex tile) { return !A.uses(tile) || !also_in.uses(tile); });
  const auto visit_tile = [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
    visit({A.region(), tile, row, col});
  };
  matrix.runtime().together([&] { TileAccess<T>::read_owned(matrix, owned, visit_tile, site); });
}

template <class T>
void read_blocks(const TiledView<T>& A,
                 const std::type_identity_t<std::function<void(const StoredBlock<T>&)>>& visit,
                 Runtime::Site site) {
  read_blocks(A, A, visit, site);
}

/// Adds `part` to the entries of `whole` from `first` on.
template <class Entry, class Combine = std::plus<>>
void add_at(std::vector<Entry>& whole, std::int64_t first, const std::vector<Entry>& part,
            Combine combine = {}) {
  std::transform(part.begin(), part.end(), whole.begin() + first, whole.begin() + first, combine);
}

}  // namespace orrery::linalg

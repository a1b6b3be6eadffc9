// Views as grids of pieces.
#pragma once

#include <orrery/tiled_matrix.hpp>

#include "cuts.hpp"

namespace orrery::linalg {

/// What the algorithms need of a matrix beyond its public functions.
template <class T>
struct TileAccess {
  static Handle<Matrix<T>> passing(const TiledMatrix<T>& matrix, TileIndex tile) {
    return matrix.passing(tile);
  }
  static void require_unsplit(const TiledView<T>& view) {
    view.matrix().require_unsplit([&](TileIndex tile) { return view.uses(tile); });
  }
  /// Collective. Afterwards the owners may write the tiles on the host.
  static void prepare_for_owners(const TiledMatrix<T>& matrix, Runtime::Site site) {
    matrix.require_unsplit(Tiles::all);
    matrix.drop_copies(site);
  }
  static void read_owned(const TiledMatrix<T>& matrix, const std::vector<TileIndex>& owned,
                         const typename TiledMatrix<T>::template Visitor<const T>& visit,
                         Runtime::Site site) {
    matrix.read_owned(owned, visit, site);
  }
};

/// A region of one tile, which it names without making its handle.
template <class T>
struct Piece {
  const TiledMatrix<T>* matrix;
  TileIndex tile;
  Region region;
  /// Whether it is the first piece of a tile of which its view stores all. An algorithm that overwrites the
  /// view takes this piece first, and may then forget the tile's contents, even if they are poisoned.
  bool starts_whole_tile = false;

  int owner() const { return matrix->owner(tile); }
  bool is_here() const { return matrix->is_here(tile); }
  bool is_owned() const { return owner() == matrix->runtime().rank(); }
  const Handle<Matrix<T>>& handle() const { return (*matrix)(tile.row, tile.col); }

  std::int64_t rows() const { return region.height(); }
  std::int64_t cols() const { return region.width(); }
  Piece with(Op op) const { return {matrix, tile, region.with(op)}; }
  Piece adjoint() const { return with(Op::adjoint); }
  Piece as(Structure structure, bool is_lower) const {
    return {matrix, tile, region.as(structure, is_lower)};
  }
  Piece some_rows(std::int64_t first, std::int64_t count) const {
    return {matrix, tile, region.block(first, 0, count, cols())};
  }
};

/// The top left corner of a tile of a workspace.
template <class T>
Piece<T> corner_of(const TiledMatrix<T>& matrix, TileIndex tile, Size size) {
  return {&matrix, tile, {0, 0, size.rows, size.cols}, true};
}

template <class T>
Cuts row_cuts(const TiledView<T>& view) {
  const Region& region = view.region();
  const Size tile = view.matrix().tile_size();
  return region.form.is_transposed() ? Cuts{region.cols, tile.cols, region.col}
                                     : Cuts{region.rows, tile.rows, region.row};
}
template <class T>
Cuts col_cuts(const TiledView<T>& view) {
  return row_cuts(view.transposed());
}
template <class T>
Panels panels_of(const TiledView<T>& view) {
  const Form& form = view.region().form;
  const Op real_op = form.is_transposed() ? Op::transpose : Op::none;
  Panels panels{row_cuts(view), col_cuts(view), is_complex<T> ? form.op : real_op};
  align(panels.rows, panels.cols);
  return panels;
}

/// A view, cut into pieces. The cuts must refine those of its tiles, and be aligned unless it is general.
template <class T>
struct Tiling {
  Tiling(const TiledView<T>& whole, Cuts of_rows, Cuts of_cols)
      : view{whole}, rows{std::move(of_rows)}, cols{std::move(of_cols)} {}
  Tiling(const TiledView<T>& whole, const Panels& panels) : Tiling{whole, panels.rows, panels.cols} {}

  const Form& form() const { return view.region().form; }
  /// Whether the piece has stored entries. If not, it is zero or a mirror image.
  bool stores(std::int64_t i, std::int64_t j) const {
    return form().is_general() || i == j || (i > j) == form().is_lower();
  }
  bool is_zero(std::int64_t i, std::int64_t j) const { return form().is_triangular() && !stores(i, j); }

  Piece<T> operator()(std::int64_t i, std::int64_t j) const {
    if (form().is_mirrored() && !stores(i, j))
      return (*this)(j, i).with(form().structure == Structure::hermitian ? Op::adjoint : Op::transpose);
    Region region = view.region().block(rows.start(i), cols.start(j), rows.length(i), cols.length(j));
    const auto [height, width] = view.matrix().tile_size();
    const TileIndex tile{region.row / height, region.col / width};
    region.row -= tile.row * height;
    region.col -= tile.col * width;
    return {&view.matrix(), tile, region, region.row == 0 && region.col == 0 && stores_all_of(tile)};
  }
  /// The pieces of a column in those rows.
  std::vector<Piece<T>> column(Range range, std::int64_t j) const {
    std::vector<Piece<T>> pieces;
    for (std::int64_t i = range.first; i < range.end; ++i) pieces.push_back((*this)(i, j));
    return pieces;
  }

  Tiling with(Op op) const {
    return Form{op}.is_transposed() ? Tiling{view.with(op), cols, rows} : Tiling{view.with(op), rows, cols};
  }

  /// The tile must start within the view.
  bool stores_all_of(TileIndex tile) const {
    const Region& whole = view.region();
    const auto [height, width] = view.matrix().tile_size();
    const std::int64_t top = tile.row * height - whole.row;
    const std::int64_t left = tile.col * width - whole.col;
    const std::int64_t bottom = std::min(top + height, view.matrix().size().rows - whole.row) - 1;
    const std::int64_t right = std::min(left + width, view.matrix().size().cols - whole.col) - 1;
    // An input may share the diagonal.
    const bool is_inside = form().is_general() || (form().stores_lower ? top > right : bottom < left);
    return bottom < whole.rows && right < whole.cols && is_inside;
  }

  TiledView<T> view;
  Cuts rows;
  Cuts cols;
};

}  // namespace orrery::linalg

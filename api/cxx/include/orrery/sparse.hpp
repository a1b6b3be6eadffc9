#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <orrery/data_kind.hpp>
#include <orrery/views.hpp>

namespace orrery {

template <class T, class Index = std::int32_t>
struct Csr;
template <class T, class Index = std::int32_t>
struct Bcsr;
template <class T, class Index = std::int32_t>
struct Coo;

/// A view of a sparse matrix in compressed sparse row (CSR) format. Indexes count from 0. For an `In`
/// operand, both `T` and `Index` are const.
template <class T, class Index = std::int32_t>
struct CsrView {
  using Data = Csr<T, Index>;
  /// The value of each stored entry.
  T* values = nullptr;
  /// The column of each stored entry.
  Index* columns = nullptr;
  /// `rows + 1` offsets. Row `i` has the entries from `row_starts[i]` to `row_starts[i + 1] - 1`.
  Index* row_starts = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// The number of stored entries.
  std::int64_t entries = 0;

  ORRERY_ANYWHERE operator CsrView<const T, const Index>() const {
    return {values, columns, row_starts, rows, cols, entries};
  }
};

/// A view of a sparse matrix in block compressed sparse row (BCSR) format. It is like `CsrView`, but each
/// stored entry is a dense column-major block, and `rows`, `cols`, `entries` and the indexes count blocks.
template <class T, class Index = std::int32_t>
struct BcsrView {
  using Data = Bcsr<T, Index>;
  /// The stored blocks, one after another.
  T* values = nullptr;
  /// The block column of each stored block.
  Index* columns = nullptr;
  /// `rows + 1` offsets. Block row `i` has the blocks from `row_starts[i]` to `row_starts[i + 1] - 1`.
  Index* row_starts = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;
  /// The number of rows in each block.
  std::int64_t block_rows = 1;
  /// The number of columns in each block.
  std::int64_t block_cols = 1;

  /// Returns a view of one stored block.
  /// @pre `0 <= entry < entries`.
  ORRERY_ANYWHERE MatrixView<T> block(std::int64_t entry) const {
    return {values + entry * block_rows * block_cols, block_rows, block_cols};
  }
  ORRERY_ANYWHERE operator BcsrView<const T, const Index>() const {
    return {values, columns, row_starts, rows, cols, entries, block_rows, block_cols};
  }
};

/// A view of a sparse matrix in coordinate (COO) format. Indexes count from 0. For an `In` operand, both `T`
/// and `Index` are const.
template <class T, class Index = std::int32_t>
struct CooView {
  using Data = Coo<T, Index>;
  /// The value of each stored entry.
  T* values = nullptr;
  /// The row of each stored entry.
  Index* row_indexes = nullptr;
  /// The column of each stored entry.
  Index* col_indexes = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// The number of stored entries.
  std::int64_t entries = 0;

  ORRERY_ANYWHERE operator CooView<const T, const Index>() const {
    return {values, row_indexes, col_indexes, rows, cols, entries};
  }
};

/// The shape of a `Csr` or `Coo` matrix.
struct SparseShape {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// The number of stored entries.
  std::int64_t entries = 0;
};

/// The data kind for a sparse matrix in compressed sparse row format. Kernels receive a `CsrView`. It cannot
/// be split. The static functions implement `DataKind`.
template <class T, class Index>
struct Csr : PackedArrays<Csr<T, Index>> {
  using Shape = SparseShape;
  using View = CsrView<T, Index>;
  using ConstView = CsrView<const T, const Index>;

  static View lay_out(Shape shape, Packer& packer) {
    return {packer.take<T>(shape.entries),
            packer.take<Index>(shape.entries),
            packer.take<Index>(shape.rows + 1),
            shape.rows,
            shape.cols,
            shape.entries};
  }
  static void copy(ConstView from, View to) {
    std::copy_n(from.values, from.entries, to.values);
    std::copy_n(from.columns, from.entries, to.columns);
    std::copy_n(from.row_starts, from.rows + 1, to.row_starts);
  }
  static Shape shape_of(View view) { return {view.rows, view.cols, view.entries}; }
};

/// The data kind for a sparse matrix in block compressed sparse row format. Kernels receive a `BcsrView`. It
/// cannot be split. The static functions implement `DataKind`.
template <class T, class Index>
struct Bcsr : PackedArrays<Bcsr<T, Index>> {
  /// `rows`, `cols` and `entries` count blocks, each of which has `block_rows` by `block_cols` elements.
  struct Shape {
    std::int64_t rows = 0;
    std::int64_t cols = 0;
    std::int64_t entries = 0;
    std::int64_t block_rows = 1;
    std::int64_t block_cols = 1;
  };
  using View = BcsrView<T, Index>;
  using ConstView = BcsrView<const T, const Index>;

  static View lay_out(Shape shape, Packer& packer) {
    return {packer.take<T>(detail::product(std::array{shape.entries, shape.block_rows, shape.block_cols})),
            packer.take<Index>(shape.entries),
            packer.take<Index>(shape.rows + 1),
            shape.rows,
            shape.cols,
            shape.entries,
            shape.block_rows,
            shape.block_cols};
  }
  static void copy(ConstView from, View to) {
    std::copy_n(from.values, from.entries * from.block_rows * from.block_cols, to.values);
    std::copy_n(from.columns, from.entries, to.columns);
    std::copy_n(from.row_starts, from.rows + 1, to.row_starts);
  }
  static Shape shape_of(View view) {
    return {view.rows, view.cols, view.entries, view.block_rows, view.block_cols};
  }
};

/// The data kind for a sparse matrix in coordinate format. Kernels receive a `CooView`. It cannot be split.
/// The static functions implement `DataKind`.
template <class T, class Index>
struct Coo : PackedArrays<Coo<T, Index>> {
  using Shape = SparseShape;
  using View = CooView<T, Index>;
  using ConstView = CooView<const T, const Index>;

  static View lay_out(Shape shape, Packer& packer) {
    return {packer.take<T>(shape.entries),
            packer.take<Index>(shape.entries),
            packer.take<Index>(shape.entries),
            shape.rows,
            shape.cols,
            shape.entries};
  }
  static void copy(ConstView from, View to) {
    std::copy_n(from.values, from.entries, to.values);
    std::copy_n(from.row_indexes, from.entries, to.row_indexes);
    std::copy_n(from.col_indexes, from.entries, to.col_indexes);
  }
  static Shape shape_of(View view) { return {view.rows, view.cols, view.entries}; }
};

}  // namespace orrery

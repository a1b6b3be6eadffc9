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

// Indexes count from 0. In a view for reading, both `T` and `Index` are const.

/// Row `i` has the entries from `row_starts[i]` up to `row_starts[i + 1]`.
template <class T, class Index = std::int32_t>
struct CsrView {
  using Data = Csr<T, Index>;
  T* values = nullptr;
  Index* columns = nullptr;
  Index* row_starts = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;

  ORRERY_ANYWHERE operator CsrView<const T, const Index>() const {
    return {values, columns, row_starts, rows, cols, entries};
  }
};

/// As CSR, but each entry is a dense column-major block, and the sizes and indexes count blocks.
template <class T, class Index = std::int32_t>
struct BcsrView {
  using Data = Bcsr<T, Index>;
  T* values = nullptr;
  Index* columns = nullptr;
  Index* row_starts = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;
  std::int64_t block_rows = 1;
  std::int64_t block_cols = 1;

  ORRERY_ANYWHERE MatrixView<T> block(std::int64_t entry) const {
    return {values + entry * block_rows * block_cols, block_rows, block_cols};
  }
  ORRERY_ANYWHERE operator BcsrView<const T, const Index>() const {
    return {values, columns, row_starts, rows, cols, entries, block_rows, block_cols};
  }
};

template <class T, class Index = std::int32_t>
struct CooView {
  using Data = Coo<T, Index>;
  T* values = nullptr;
  Index* row_indexes = nullptr;
  Index* col_indexes = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;

  ORRERY_ANYWHERE operator CooView<const T, const Index>() const {
    return {values, row_indexes, col_indexes, rows, cols, entries};
  }
};

struct SparseShape {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;
};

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

template <class T, class Index>
struct Bcsr : PackedArrays<Bcsr<T, Index>> {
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

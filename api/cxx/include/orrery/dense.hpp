#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <orrery/data_kind.hpp>
#include <orrery/views.hpp>

namespace orrery {

namespace detail {

template <class T, std::size_t N>
std::size_t dense_bytes(const std::array<std::int64_t, N>& extents) {
  Packer packer;
  packer.take<T>(product(extents));
  return packer.bytes();
}

}  // namespace detail

/// The data kind with no contents, for a handle that only orders tasks.
struct Nothing {
  struct Shape {};
  struct View {};
  using ConstView = View;

  static std::size_t bytes(Shape /*shape*/) { return 0; }
  static View bind(Shape /*shape*/, std::byte* /*packed*/) { return {}; }
  static void copy(View /*from*/, View /*to*/) {}
  /// A task may read a new handle of this kind, since there are no contents to write first.
  static constexpr bool starts_written = true;
};

/// The data kind for a single value. Kernels receive a `ScalarView`, and `Runtime::get` returns the value.
/// The static functions implement `DataKind`.
/// @tparam T A trivially copyable type that is not const, with an alignment of at most 64 bytes.
template <class T>
struct Scalar {
  static_assert(detail::Element<T>);
  struct Shape {};
  using View = ScalarView<T>;
  using ConstView = ScalarView<const T>;

  static std::size_t bytes(Shape /*shape*/) { return sizeof(T); }
  static View bind(Shape /*shape*/, std::byte* packed) { return {reinterpret_cast<T*>(packed)}; }
  static void copy(ConstView from, View to) { *to = *from; }
  static Shape shape_of(View /*view*/) { return {}; }
  static T* as_packed(View view) { return view.data; }
};

/// The data kind for a contiguous vector. Kernels receive a `VectorView`. The static functions implement
/// `DataKind` and `Splittable`.
/// @tparam T A trivially copyable type that is not const, with an alignment of at most 64 bytes.
template <class T>
struct Vector {
  static_assert(detail::Element<T>);
  /// The number of elements.
  struct Shape {
    std::int64_t size = 0;
  };
  using View = VectorView<T>;
  using ConstView = VectorView<const T>;
  using Index = std::array<std::int64_t, 1>;

  static std::size_t bytes(Shape shape) { return detail::dense_bytes<T>(extents(shape)); }
  static View bind(Shape shape, std::byte* packed) { return {reinterpret_cast<T*>(packed), shape.size}; }
  static void copy(ConstView from, View to) { std::copy_n(from.data, from.size, to.data); }
  static Shape shape_of(View view) { return {view.size}; }
  static T* as_packed(View view) { return view.data; }

  static Index extents(Shape shape) { return {{shape.size}}; }
  static Shape with_extents(Shape /*shape*/, Index sizes) { return {sizes[0]}; }
  static View slice(View view, Index corner, Index sizes) { return {view.data + corner[0], sizes[0]}; }
};

/// The data kind for a dense column-major matrix. Kernels receive a `MatrixView`. Axis 0 is the rows, and
/// axis 1 is the columns. The static functions implement `DataKind` and `Splittable`.
/// @tparam T A trivially copyable type that is not const, with an alignment of at most 64 bytes.
template <class T>
struct Matrix {
  static_assert(detail::Element<T>);
  /// The numbers of rows and columns.
  struct Shape {
    std::int64_t rows = 0;
    std::int64_t cols = 0;
  };
  using View = MatrixView<T>;
  using ConstView = MatrixView<const T>;
  using Index = std::array<std::int64_t, 2>;

  static std::size_t bytes(Shape shape) { return detail::dense_bytes<T>(extents(shape)); }
  static View bind(Shape shape, std::byte* packed) {
    return {reinterpret_cast<T*>(packed), shape.rows, shape.cols};
  }
  static void copy(ConstView from, View to) {
    for (std::int64_t j = 0; j < from.cols; ++j)
      std::copy_n(from.data + j * from.ld, from.rows, to.data + j * to.ld);
  }
  /// Returns the shape of a view that is to be borrowed.
  /// @throws UsageError If the leading dimension is less than the number of rows.
  static Shape shape_of(View view) {
    detail::require(view.ld >= view.rows, "a matrix's leading dimension must be at least its number of rows");
    return {view.rows, view.cols};
  }
  static T* as_packed(View view) { return view.ld == view.rows || view.cols <= 1 ? view.data : nullptr; }

  static Index extents(Shape shape) { return {shape.rows, shape.cols}; }
  static Shape with_extents(Shape /*shape*/, Index sizes) { return {sizes[0], sizes[1]}; }
  static View slice(View view, Index corner, Index sizes) {
    return view.block(corner[0], corner[1], sizes[0], sizes[1]);
  }
};

/// The data kind for a dense array with `N` axes. Kernels receive an `ArrayView`. In the runtime's memory the
/// first index varies fastest, but borrowed memory may have other strides. The static functions implement
/// `DataKind` and `Splittable`.
/// @tparam T A trivially copyable type that is not const, with an alignment of at most 64 bytes.
/// @tparam N The number of axes, at least 1.
template <class T, std::size_t N>
struct Array {
  static_assert(detail::Element<T> && N > 0);
  using Index = std::array<std::int64_t, N>;
  /// The number of elements along each axis.
  using Shape = Index;
  using View = ArrayView<T, N>;
  using ConstView = ArrayView<const T, N>;

  static std::size_t bytes(Shape shape) { return detail::dense_bytes<T>(shape); }
  static View bind(Shape shape, std::byte* packed) {
    View view{reinterpret_cast<T*>(packed)};
    for (std::size_t axis = 0; axis < N; ++axis) {
      view.extents[axis] = shape[axis];
      view.strides[axis] = axis == 0 ? 1 : view.strides[axis - 1] * shape[axis - 1];
    }
    return view;
  }
  static void copy(ConstView from, View to) {
    if (from.strides[0] != 1 || to.strides[0] != 1 || from.extents[0] < 8)
      return detail::for_each_pair(from, to, [](const T& source, T& target) { target = source; });
    const std::int64_t length = std::exchange(from.extents[0], 1);
    detail::for_each_pair(from, to,
                          [=](const T& source, T& target) { std::copy_n(&source, length, &target); });
  }
  static Shape shape_of(View view) { return std::to_array(view.extents); }
  static T* as_packed(View view) {
    return std::ranges::equal(view.strides, bind(shape_of(view), nullptr).strides) ? view.data : nullptr;
  }

  static Index extents(Shape shape) { return shape; }
  static Shape with_extents(Shape /*shape*/, Index sizes) { return sizes; }
  static View slice(View view, Index corner, Index sizes) {
    for (std::size_t axis = 0; axis < N; ++axis) {
      view.data += corner[axis] * view.strides[axis];
      view.extents[axis] = sizes[axis];
    }
    return view;
  }
};

/// The data kind for a dense array with three axes.
template <class T>
using Block = Array<T, 3>;

}  // namespace orrery

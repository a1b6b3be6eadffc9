#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define ORRERY_ANYWHERE __host__ __device__
// nvcc would warn of each const view that its conversion to a const view is never called.
#pragma nv_diag_suppress 554
#else
/// Marks a function that both host code and CUDA device code may call.
#define ORRERY_ANYWHERE
#endif

namespace orrery {

template <class T>
struct Scalar;
template <class T>
struct Vector;
template <class T>
struct Matrix;
template <class T, std::size_t N>
struct Array;

/// A view of a `Scalar`, which is used like a pointer to the value.
///
/// Like every view, it is cheap to copy, owns nothing, and may be passed to a CUDA kernel by value. The view
/// that a kernel receives points into the memory of the device that runs the kernel, and is valid only for
/// that task. For an `In` operand, `T` is const. Indexes are not checked.
template <class T>
struct ScalarView {
  using Data = Scalar<T>;
  T* data = nullptr;

  ORRERY_ANYWHERE T& operator*() const { return *data; }
  ORRERY_ANYWHERE T* operator->() const { return data; }
  ORRERY_ANYWHERE operator ScalarView<const T>() const { return {data}; }
};

/// A view of a `Vector`: `size` contiguous elements. See `ScalarView` for what all views have in common.
template <class T>
struct VectorView {
  using Data = Vector<T>;
  T* data = nullptr;
  std::int64_t size = 0;

  ORRERY_ANYWHERE T& operator[](std::int64_t i) const { return data[i]; }
  ORRERY_ANYWHERE T* begin() const { return data; }
  ORRERY_ANYWHERE T* end() const { return data + size; }
  ORRERY_ANYWHERE operator VectorView<const T>() const { return {data, size}; }
};

/// A view of a column-major `Matrix`. See `ScalarView` for what all views have in common.
template <class T>
struct MatrixView {
  using Data = Matrix<T>;
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// The leading dimension: the distance in elements between the starts of two consecutive columns.
  std::int64_t ld = rows;

  /// Returns the entry in row `i` and column `j`, counted from 0.
  ORRERY_ANYWHERE T& operator()(std::int64_t i, std::int64_t j) const { return data[i + j * ld]; }
  /// Returns a view of the `height` by `width` submatrix whose first entry is in row `i` and column `j`.
  /// @pre The submatrix lies within this view.
  ORRERY_ANYWHERE MatrixView block(std::int64_t i, std::int64_t j, std::int64_t height,
                                   std::int64_t width) const {
    return {data + i + j * ld, height, width, ld};
  }
  ORRERY_ANYWHERE operator MatrixView<const T>() const { return {data, rows, cols, ld}; }
};

/// A view of an `Array` with `N` axes. See `ScalarView` for what all views have in common. `extents` and
/// `strides` are plain arrays so that device code can use them.
template <class T, std::size_t N>
struct ArrayView {
  using Data = Array<T, N>;
  T* data = nullptr;
  /// The number of elements along each axis.
  std::int64_t extents[N] = {};
  /// The distance in elements between neighbours along each axis.
  std::int64_t strides[N] = {};

  /// Returns the entry at the given indexes, one for each axis, counted from 0.
  template <class... Index>
  ORRERY_ANYWHERE T& operator()(Index... index) const {
    static_assert(sizeof...(Index) == N, "give one index for each axis");
    std::int64_t offset = 0;
    std::size_t axis = 0;
    ((offset += index * strides[axis++]), ...);
    return data[offset];
  }
  ORRERY_ANYWHERE operator ArrayView<const T, N>() const {
    ArrayView<const T, N> view{data};
    for (std::size_t axis = 0; axis < N; ++axis) {
      view.extents[axis] = extents[axis];
      view.strides[axis] = strides[axis];
    }
    return view;
  }
};

/// A view of a `Block`, which has three axes.
template <class T>
using BlockView = ArrayView<T, 3>;

namespace detail {

template <class T>
ArrayView<T, 1> as_array(ScalarView<T> view) {
  return {view.data, {1}, {1}};
}
template <class T>
ArrayView<T, 1> as_array(VectorView<T> view) {
  return {view.data, {view.size}, {1}};
}
template <class T>
ArrayView<T, 2> as_array(MatrixView<T> view) {
  return {view.data, {view.rows, view.cols}, {1, view.ld}};
}
template <class T, std::size_t N>
ArrayView<T, N> as_array(ArrayView<T, N> view) {
  return view;
}

template <std::size_t Axis, class A, class B, std::size_t N, class Visit>
void walk(ArrayView<A, N> a, ArrayView<B, N> b, std::int64_t in_a, std::int64_t in_b, Visit& visit) {
  for (std::int64_t i = 0; i < a.extents[Axis]; ++i, in_a += a.strides[Axis], in_b += b.strides[Axis]) {
    if constexpr (Axis == 0) {
      visit(a.data[in_a], b.data[in_b]);
    } else {
      walk<Axis - 1>(a, b, in_a, in_b, visit);
    }
  }
}

/// Visits the corresponding entries of two dense views of one shape.
template <class A, class B, class Visit>
void for_each_pair(A a, B b, Visit visit) {
  const auto array = as_array(a);
  walk<std::extent_v<decltype(array.extents)> - 1>(array, as_array(b), 0, 0, visit);
}

}  // namespace detail
}  // namespace orrery

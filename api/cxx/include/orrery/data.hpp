#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <type_traits>

#include <orrery/layout.hpp>
#include <orrery/views.hpp>

namespace orrery {

namespace detail {
/// Throws UsageError if an extent is negative or the product overflows.
std::size_t array_bytes(std::size_t element, std::initializer_list<std::int64_t> extents);

template <class T>
concept Element = std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) <= 64;

template <class T>
std::byte* address(T* data) {
  return reinterpret_cast<std::byte*>(data);
}
}  // namespace detail

// The kinds of data that a handle can stand for. Each gives its `Shape`, its views, the size of its packed
// form, a view onto a packed block (`bind`), and a `copy` between two views on the host.

template <detail::Element T>
struct Scalar {
  struct Shape {};
  using View = ScalarView<T>;
  using ConstView = ScalarView<const T>;

  static std::size_t bytes(Shape /*shape*/) { return sizeof(T); }
  static View bind(Shape /*shape*/, std::byte* packed) { return {reinterpret_cast<T*>(packed)}; }
  static void copy(ConstView from, View to) { *to = *from; }
  static Shape shape_of(View /*view*/) { return {}; }
  static std::byte* as_packed(View view) { return detail::address(view.data); }
};

template <detail::Element T>
struct Vector {
  struct Shape {
    std::int64_t size = 0;
  };
  using View = VectorView<T>;
  using ConstView = VectorView<const T>;

  static std::size_t bytes(Shape shape) { return detail::array_bytes(sizeof(T), {shape.size}); }
  static View bind(Shape shape, std::byte* packed) { return {reinterpret_cast<T*>(packed), shape.size}; }
  static void copy(ConstView from, View to) { std::copy_n(from.data, from.size, to.data); }
  static Shape shape_of(View view) { return {view.size}; }
  static std::byte* as_packed(View view) { return detail::address(view.data); }
};

template <detail::Element T>
struct Matrix {
  struct Shape {
    std::int64_t rows = 0;
    std::int64_t cols = 0;
  };
  using View = MatrixView<T>;
  using ConstView = MatrixView<const T>;

  static std::size_t bytes(Shape shape) { return detail::array_bytes(sizeof(T), {shape.rows, shape.cols}); }
  static View bind(Shape shape, std::byte* packed) {
    return {reinterpret_cast<T*>(packed), shape.rows, shape.cols};
  }
  static void copy(ConstView from, View to) {
    for (std::int64_t j = 0; j < from.cols; ++j)
      std::copy_n(from.data + j * from.ld, from.rows, to.data + j * to.ld);
  }
  static Shape shape_of(View view) { return {view.rows, view.cols}; }
  static std::byte* as_packed(View view) {
    return view.ld == view.rows || view.cols <= 1 ? detail::address(view.data) : nullptr;
  }
};

namespace detail {

template <class Data>
class LayoutOf final : public Layout {
 public:
  using Shape = typename Data::Shape;
  using View = typename Data::View;

  explicit LayoutOf(const Shape& shape) : shape_{shape} {}
  LayoutOf(const Shape& shape, const View& home) : shape_{shape}, home_{home} {}

  const Shape& shape() const { return shape_; }
  static View outline(const Layout& layout) {
    return Data::bind(static_cast<const LayoutOf&>(layout).shape_, nullptr);
  }
  static View view(const Binding& binding) {
    const auto& self = static_cast<const LayoutOf&>(*binding.layout);
    return binding.packed == nullptr && self.home_ ? *self.home_ : Data::bind(self.shape_, binding.packed);
  }

  std::size_t bytes() const override { return Data::bytes(shape_); }
  std::size_t declared_bytes() const override { return bytes(); }
  bool borrowed() const override { return home_.has_value(); }
  std::byte* packed_home() const override { return Data::as_packed(*home_); }
  void pack_home(std::byte* packed) const override { Data::copy(*home_, Data::bind(shape_, packed)); }
  void unpack_home(const std::byte* packed) const override {
    Data::copy(Data::bind(shape_, const_cast<std::byte*>(packed)), *home_);
  }

 private:
  Shape shape_;
  std::optional<View> home_;
};

}  // namespace detail
}  // namespace orrery

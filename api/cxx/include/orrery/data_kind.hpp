#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <orrery/export.hpp>
#include <orrery/layout.hpp>
#include <orrery/views.hpp>

namespace orrery {

/// A kind of data that a handle can stand for, built in or the user's. It defines a *packed* form, one block
/// of bytes with no pointers in it, which is what travels to devices, ranks and disk.
///
/// - `bytes` gives the size of that block, and `bind` a view onto one; given null, only its sizes.
/// - `copy` copies between two views of one shape on the host.
/// - For borrowing, `shape_of(view)` is needed too. `as_packed(view)`, if it exists, gives the address
///   of a view that already has the packed form, and null for any other; that saves a copy.
template <class Data>
concept DataKind = requires(typename Data::Shape shape, typename Data::View view, std::byte* packed) {
  { Data::bytes(shape) } -> std::convertible_to<std::size_t>;
  { Data::bind(shape, packed) } -> std::same_as<typename Data::View>;
  Data::copy(typename Data::ConstView(view), view);
};

/// Data whose shape tasks may change, through `Resize`. The shape travels with the contents.
template <DataKind Data>
  requires std::is_trivially_copyable_v<typename Data::Shape>
struct Variable : Data {
  static constexpr bool is_variable = true;
};

/// A kind that is a `Variable`.
template <class Data>
concept VariableSized = Data::is_variable;

/// Data that can be cut into boxes. `extents` gives a `std::array` with the size on each axis, `with_extents`
/// the shape for other such sizes, and `slice` the view of a box by its corner and its extents.
template <class Data>
concept Splittable =
    DataKind<Data> && !VariableSized<Data> && requires(typename Data::Shape shape, typename Data::View view) {
      { Data::with_extents(shape, Data::extents(shape)) } -> std::same_as<typename Data::Shape>;
      { Data::slice(view, Data::extents(shape), Data::extents(shape)) } -> std::same_as<typename Data::View>;
    };

/// Lays several arrays out one after another in a packed block, each aligned for any use.
class ORRERY_API Packer {
 public:
  /// Starts at the beginning of a block. Given null, it only counts the bytes.
  explicit Packer(std::byte* packed = nullptr) : packed_{packed} {}

  /// The address of the next array, which has `count` elements; null if it only counts.
  /// @throws UsageError if the count is negative or too large.
  template <class T>
  T* take(std::int64_t count) {
    const std::size_t offset = advance(sizeof(T), count);
    return packed_ != nullptr ? reinterpret_cast<T*>(packed_ + offset) : nullptr;
  }
  /// The size of the block that the arrays so far need.
  std::size_t bytes() const { return bytes_; }

 private:
  std::size_t advance(std::size_t element, std::int64_t count);

  std::byte* packed_;
  std::size_t bytes_ = 0;
};

/// A base for a kind made of several arrays. It supplies `bytes` and `bind` from the kind's
/// `static View lay_out(Shape, Packer&)`.
template <class Kind>
class PackedArrays {
 public:
  static std::size_t bytes(const auto& shape) {
    Packer counter;
    Kind::lay_out(shape, counter);
    return counter.bytes();
  }
  static auto bind(const auto& shape, std::byte* packed) {
    Packer packer{packed};
    return Kind::lay_out(shape, packer);
  }

 private:
  friend Kind;
  PackedArrays() = default;
};

namespace detail {

// These two throw UsageError.
ORRERY_API void require(bool condition, const char* complaint);
ORRERY_API std::int64_t product(std::span<const std::int64_t> extents);

template <class T>
concept Element = std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) <= 64;

/// A built-in dense kind, whose view names it.
template <class Data>
concept Dense =
    std::same_as<typename Data::View::Data, Data> && requires(typename Data::View view) { as_array(view); };

/// The layouts of the C++ API, with what `PackedView` needs of any kind.
class TypedLayout : public Layout {
 public:
  TypedLayout() : Layout{FrontEnd::cxx} {}
  static TypedLayout& of(const Layout& layout) {
    return static_cast<TypedLayout&>(*layout.as(FrontEnd::cxx));
  }

  /// See `Dense`.
  virtual bool is_dense() const = 0;
  /// Null unless the kind says that the operand lies in its packed form.
  virtual std::byte* address_if_packed(Binding operand) const = 0;
  virtual void copy(Binding from, Binding to) const = 0;
  virtual std::string encoded_shape() const = 0;
  virtual bool accepts(std::string_view shape, std::size_t bytes) const = 0;
  /// Only for data of variable size, while it is being written on the host. Returns the new block.
  virtual std::byte* reshape_as(std::string_view shape) = 0;
};

template <class Data>
class LayoutOf final : public TypedLayout {
 public:
  using Shape = typename Data::Shape;
  using View = typename Data::View;

  explicit LayoutOf(const Shape& shape) : declared_{shape}, shape_{shape} {}
  LayoutOf(const Shape& shape, const View& home) : declared_{shape}, shape_{shape}, home_{home} {}

  const Shape& declared_shape() const { return declared_; }
  static View view(const Binding& binding) {
    const auto& self = static_cast<const LayoutOf&>(of(*binding.layout));
    return binding.packed == nullptr && self.home_ ? *self.home_ : Data::bind(self.shape_, binding.packed);
  }
  std::byte* reshape(const Shape& shape) {
    const Shape before = std::exchange(shape_, shape);
    try {
      return reallocate();
    } catch (...) {
      shape_ = before;
      throw;
    }
  }

  std::size_t bytes() const override { return Data::bytes(shape_); }
  std::size_t declared_bytes() const override { return Data::bytes(declared_); }
  std::unique_ptr<Layout> clone_shape() const override { return std::make_unique<LayoutOf>(declared_); }

  bool starts_written() const override {
    return requires { requires Data::starts_written; };
  }
  bool borrowed() const override { return home_.has_value(); }
  std::byte* packed_home() const override { return as_packed(*home_); }
  void pack_home(std::byte* packed) const override { copy(*home_, Data::bind(shape_, packed)); }
  void unpack_home(const std::byte* packed) const override {
    copy(Data::bind(shape_, const_cast<std::byte*>(packed)), *home_);
  }

  std::span<std::byte> variable_shape() override {
    if constexpr (VariableSized<Data>) return std::as_writable_bytes(std::span{&shape_, 1});
    return {};
  }

  Extents extents() const override {
    if constexpr (Splittable<Data>) {
      const auto sizes = Data::extents(declared_);
      return Extents(sizes.begin(), sizes.end());
    }
    return {};
  }
  std::unique_ptr<Layout> clone_shape([[maybe_unused]] const Extents& sizes) const override {
    if constexpr (Splittable<Data>)
      return std::make_unique<LayoutOf>(Data::with_extents(declared_, fixed(sizes)));
    return nullptr;
  }
  void copy_box([[maybe_unused]] Binding from, [[maybe_unused]] const Extents& from_corner,
                [[maybe_unused]] Binding to, [[maybe_unused]] const Extents& to_corner,
                [[maybe_unused]] const Extents& sizes) const override {
    if constexpr (Splittable<Data>) {
      copy(Data::slice(view(from), fixed(from_corner), fixed(sizes)),
           Data::slice(view(to), fixed(to_corner), fixed(sizes)));
    }
  }
  std::optional<Strided> strided([[maybe_unused]] Binding operand) const override {
    if constexpr (Dense<Data>) {
      const auto array = as_array(view(operand));
      Strided found{reinterpret_cast<std::byte*>(array.data),
                    Extents(std::begin(array.extents), std::end(array.extents)),
                    Extents(std::begin(array.strides), std::end(array.strides))};
      if (array.strides[0] != 1 || !std::ranges::is_sorted(found.strides)) return std::nullopt;
      for (std::int64_t& stride : found.strides) stride *= sizeof *array.data;
      return found;
    }
    return std::nullopt;
  }

  bool is_dense() const override { return Dense<Data>; }
  std::byte* address_if_packed(Binding operand) const override { return as_packed(view(operand)); }
  void copy(Binding from, Binding to) const override { copy(view(from), view(to)); }
  std::string encoded_shape() const override { return encode(shape_); }
  bool accepts(std::string_view shape, std::size_t bytes) const override {
    if constexpr (VariableSized<Data>)
      return shape.size() == sizeof(Shape) && Data::bytes(decode(shape)) == bytes;
    return shape == encode(declared_) && declared_bytes() == bytes;
  }
  std::byte* reshape_as([[maybe_unused]] std::string_view shape) override {
    if constexpr (VariableSized<Data>) return reshape(decode(shape));
    return nullptr;
  }

 private:
  static std::byte* as_packed([[maybe_unused]] const View& data) {
    if constexpr (requires { Data::as_packed(data); })
      return reinterpret_cast<std::byte*>(Data::as_packed(data));
    return nullptr;
  }
  static std::string encode([[maybe_unused]] const Shape& shape) {
    if constexpr (VariableSized<Data> || std::has_unique_object_representations_v<Shape>)
      return {reinterpret_cast<const char*>(&shape), sizeof(Shape)};
    return {};
  }
  Shape decode(std::string_view encoded) const {
    Shape shape = declared_;
    encoded.copy(reinterpret_cast<char*>(&shape), sizeof(Shape));
    return shape;
  }
  static void copy(const View& from, const View& to) { Data::copy(typename Data::ConstView(from), to); }
  auto fixed(const Extents& numbers) const {
    decltype(Data::extents(declared_)) array{};
    std::ranges::copy(numbers, array.begin());
    return array;
  }

  Shape declared_;
  Shape shape_;
  std::optional<View> home_;
};

}  // namespace detail
}  // namespace orrery

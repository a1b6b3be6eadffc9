#pragma once

#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <orrery/element_types.hpp>
#include <orrery/runtime.hpp>

/// Reaches the packed form of a handle of any kind, through the program's own access.
namespace orrery::detail {

/// Room for a packed form, for data that does not lie in one already.
class PackingSpace {
 public:
  /// Zeroed, so that padding is the same each time. It ends what was taken before.
  std::byte* take(std::size_t bytes) {
    lines_.assign(bytes / sizeof(Line) + 1, {});
    return reinterpret_cast<std::byte*>(lines_.data());
  }

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  std::vector<Line> lines_;
};

/// One version of a handle's data, which later tasks cannot change while this lives.
class Loan {
 public:
  virtual ~Loan() = default;
  virtual std::string shape() const = 0;
  virtual bool is_awaited() const = 0;
  virtual std::span<const std::byte> packed(PackingSpace& space) const = 0;
};

/// A shape is given as its bytes, and is empty where those do not identify it.
class PackedAccess {
 public:
  using Borrower = std::function<void(std::unique_ptr<Loan>)>;
  using Filler = std::function<void(std::span<std::byte>)>;

  virtual ~PackedAccess() = default;
  virtual const AnyHandle& handle() const = 0;
  /// See `element_types`.
  virtual std::string type() const = 0;
  /// Waits for the tasks so far that write the data.
  virtual void await(Runtime& runtime, Runtime::Site site) const = 0;
  /// Returns at once. If the data is poisoned, the borrower is destroyed without a call.
  virtual void lend(Runtime& runtime, Borrower borrower, Runtime::Site site) const = 0;
  virtual bool accepts(std::string_view shape, std::size_t bytes) const = 0;
  /// The shape must be accepted. Call it inside a skipping scope, with no copies on other ranks.
  virtual void overwrite(Runtime& runtime, std::string_view shape, const Filler& fill,
                         Runtime::Site site) const = 0;
};

template <class Data>
class PackedAccessTo final : public PackedAccess {
 public:
  explicit PackedAccessTo(Handle<Data> handle) : handle_{std::move(handle)} {}

  const AnyHandle& handle() const override { return handle_; }
  std::string type() const override { return element_types<Data>(); }
  void await(Runtime& runtime, Runtime::Site site) const override { runtime.read(handle_, site); }

  void lend(Runtime& runtime, Borrower borrower, Runtime::Site site) const override {
    const auto on_host = [borrower = std::move(borrower), shape = handle_.shape()](Acquired<ConstView> view) {
      borrower(std::make_unique<LoanOf>(std::move(view), shape));
    };
    runtime.read(handle_, on_host, site);
  }

  bool accepts(std::string_view shape, std::size_t bytes) const override {
    return shape.size() == encode(handle_.shape()).size() && encode(decode(shape)) == shape &&
           Data::bytes(decode(shape)) == bytes;
  }

  void overwrite(Runtime& runtime, std::string_view encoded, const Filler& fill,
                 Runtime::Site site) const override {
    const Shape shape = decode(encoded);
    if constexpr (VariableSized<Data>) {
      runtime.discard(handle_, site);
      runtime.submit(task("restore", [shape](auto data) { data.resize(shape); }, Resize{handle_}), {}, site);
    }
    const auto view = runtime.overwrite(handle_, site);
    PackingSpace space;
    std::byte* const in_place = address_if_packed(*view);
    std::byte* const packed = in_place != nullptr ? in_place : space.take(Data::bytes(shape));
    fill({packed, Data::bytes(shape)});
    if (packed != in_place) Data::copy(ConstView(Data::bind(shape, packed)), *view);
  }

 private:
  using Shape = typename Data::Shape;
  using View = typename Data::View;
  using ConstView = typename Data::ConstView;

  class LoanOf final : public Loan {
   public:
    LoanOf(Acquired<ConstView> view, const Shape& declared) : view_{std::move(view)}, shape_{declared} {
      if constexpr (VariableSized<Data>) shape_ = Data::shape_of(for_asking(*view_));
    }
    std::string shape() const override { return encode(shape_); }
    bool is_awaited() const override { return view_.is_awaited(); }
    std::span<const std::byte> packed(PackingSpace& space) const override {
      std::byte* packed = address_if_packed(for_asking(*view_));
      if (packed == nullptr) {
        packed = space.take(Data::bytes(shape_));
        Data::copy(*view_, Data::bind(shape_, packed));
      }
      return {packed, Data::bytes(shape_)};
    }

   private:
    Acquired<ConstView> view_;
    Shape shape_;
  };

  /// The built-in kinds answer questions only about a `View`, which differs by its constness alone.
  static auto for_asking(const ConstView& view) {
    if constexpr (requires { typename View::Data; }) {
      return std::bit_cast<View>(view);
    } else {
      return view;
    }
  }
  static std::byte* address_if_packed([[maybe_unused]] const auto& view) {
    if constexpr (requires { Data::as_packed(view); })
      return static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(Data::as_packed(view))));
    return nullptr;
  }

  static std::string encode([[maybe_unused]] const Shape& shape) {
    if constexpr (VariableSized<Data> || std::has_unique_object_representations_v<Shape>)
      return {reinterpret_cast<const char*>(&shape), sizeof(Shape)};
    return {};
  }
  Shape decode([[maybe_unused]] std::string_view encoded) const {
    Shape shape = handle_.shape();
    if constexpr (VariableSized<Data>) encoded.copy(reinterpret_cast<char*>(&shape), sizeof(Shape));
    return shape;
  }

  Handle<Data> handle_;
};

}  // namespace orrery::detail

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace orrery {
namespace detail {

template <auto... Implementations>
struct Variants {};

/// A function pointer, which may also be given as any lambda that captures nothing and accepts the arguments.
template <class Result, class... Arguments>
struct Function {
  Result (*pointer)(Arguments...) = nullptr;

  constexpr Function() = default;
  constexpr Function(std::nullptr_t /*none*/) {}
  constexpr Function(Result (*function)(Arguments...)) : pointer{function} {}
  template <class Lambda>
    requires(std::is_empty_v<Lambda> && std::is_invocable_r_v<Result, Lambda, Arguments...>)
  constexpr Function(Lambda /*lambda*/) : pointer{call<Lambda>} {}
  template <class Lambda>
    requires(std::is_class_v<Lambda> && !std::is_empty_v<Lambda> &&
             std::is_invocable_r_v<Result, Lambda&, Arguments...>)
  constexpr Function(const Lambda& /*lambda*/) {
    static_assert(std::is_empty_v<Lambda>,
                  "a codelet's functions cannot capture: pass the values as parameters, or use orrery::task");
  }

  template <class Lambda>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it must have the type of `pointer`.
  static Result call(Arguments... arguments) {
    return static_cast<Result>(Lambda{}(std::forward<Arguments>(arguments)...));
  }
};

/// The implementations of a codelet for one kind of device.
template <class... Arguments>
struct Kernels {
  using Pointer = void (*)(Arguments...);
  union Table {
    Pointer only;
    const Pointer* several;

    Pointer at(int variant, int variants) const { return variants == 1 ? only : several[variant]; }
  };

  Table table{.only = nullptr};
  std::uint8_t count = 0;

  constexpr Kernels() = default;
  constexpr Kernels(std::nullptr_t /*none*/) {}
  template <class One>
    requires std::is_constructible_v<Function<void, Arguments...>, One>
  constexpr Kernels(One one) : table{.only = Function<void, Arguments...>{one}.pointer}, count{1} {
    // Under GCC's sanitizers, whether a function's address is null is no constant.
    if ((!std::is_constant_evaluated() || __builtin_constant_p(table.only == nullptr)) &&
        table.only == nullptr)
      count = 0;
  }
  template <auto... Implementations>
  constexpr Kernels(Variants<Implementations...> /*all*/)
      : table{.several = pointers<Implementations...>.data()}, count{sizeof...(Implementations)} {}

  template <auto... Implementations>
  static constexpr std::array<Pointer, sizeof...(Implementations)> pointers{
      Function<void, Arguments...>{Implementations}.pointer...};
};

}  // namespace detail

/// Lists several implementations of a kernel for one kind of device, as in `.cpu = variants<f, g>`. They are
/// numbered from 0. A worker runs the first variant that `Codelet::can_run` allows, so list the one that is
/// likely to be fastest first. A policy that uses performance models tries the allowed variants, and then
/// runs the fastest.
template <auto First, auto Second, auto... More>
inline constexpr detail::Variants<First, Second, More...> variants{};

}  // namespace orrery

#pragma once

#include <type_traits>

#include <orrery/handle.hpp>

namespace orrery {

// In a codelet's signature these are the operands; in a one-off task they wrap them, as in `In{x}`.

/// Read only.
template <class Data>
struct In {
  Handle<Data> handle;
};
/// Overwritten whole, so the old contents are not fetched, and may not be read.
template <class Data>
struct Out {
  Handle<Data> handle;
};
template <class Data>
struct InOut {
  Handle<Data> handle;
};

template <class Data>
In(Handle<Data>) -> In<Data>;
template <class Data>
Out(Handle<Data>) -> Out<Data>;
template <class Data>
InOut(Handle<Data>) -> InOut<Data>;

namespace detail {

/// How a parameter is passed: the caller gives an `Argument`, the task keeps a `Kept`, and kernels see a
/// `View`. Anything but a mode is a value.
template <class Value>
struct Parameter {
  static_assert(!std::is_base_of_v<AnyHandle, Value>, "a handle needs a mode: In, Out or InOut");
  static_assert(std::is_same_v<Value, std::decay_t<Value>>,
                "a value parameter is copied: give its plain type");

  static constexpr bool is_operand = false;
  using Argument = Value;
  using Kept = Value;
  using View = Value;
};

template <class Kind, class Viewed, Mode How>
struct OperandParameter {
  static constexpr bool is_operand = true;
  static constexpr Mode mode = How;
  using Data = Kind;
  using Argument = Handle<Kind>;
  struct Kept {};
  using View = Viewed;
};

template <class Data>
struct Parameter<In<Data>> : OperandParameter<Data, typename Data::ConstView, Mode::read> {};
template <class Data>
struct Parameter<Out<Data>> : OperandParameter<Data, typename Data::View, Mode::write> {};
template <class Data>
struct Parameter<InOut<Data>> : OperandParameter<Data, typename Data::View, Mode::read_write> {};

template <class P>
using ViewOf = typename Parameter<P>::View;
template <class P>
using ArgumentOf = typename Parameter<P>::Argument;

}  // namespace detail
}  // namespace orrery

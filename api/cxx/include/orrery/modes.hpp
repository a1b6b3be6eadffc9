#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include <orrery/handle.hpp>
#include <orrery/views.hpp>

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

/// Read and written, by tasks that may run in any order, one at a time.
template <class Data>
struct Commute {
  Handle<Data> handle;
};
/// Working space that the task has to itself, with the handle's shape and unspecified contents.
template <class Data>
struct Scratch {
  Handle<Data> handle;
};
/// The task folds its contribution into the view, which holds some other tasks' contributions or the
/// identity. Such tasks run in parallel; the next other use of the handle sees its old value combined with
/// them all. `Operator` has `identity(view)` and an associative, commutative `combine(from, into)`, both
/// static.
template <class Data, class Operator>
struct Reduce {
  Handle<Data> handle;
};
/// Read and written on a CPU, which may also change the shape. The old contents need not exist.
template <class Data>
struct Resize {
  Handle<Data> handle;
};

template <class Data>
In(Handle<Data>) -> In<Data>;
template <class Data>
Out(Handle<Data>) -> Out<Data>;
template <class Data>
InOut(Handle<Data>) -> InOut<Data>;
template <class Data>
Commute(Handle<Data>) -> Commute<Data>;
template <class Data>
Scratch(Handle<Data>) -> Scratch<Data>;
template <class Data>
Resize(Handle<Data>) -> Resize<Data>;

/// Adds entry by entry, in any dense data.
struct Sum {
  static void identity(auto value) {
    detail::for_each_pair(value, value, [](const auto& /*same*/, auto& entry) { entry = {}; });
  }
  static void combine(auto from, auto into) {
    detail::for_each_pair(from, into, [](const auto& term, auto& sum) { sum += term; });
  }
};

/// What a kernel sees of a `Resize` operand.
template <class Data>
class Resizable {
 public:
  explicit Resizable(detail::Binding binding) : binding_{binding} {}

  typename Data::View view() const { return detail::LayoutOf<Data>::view(binding_); }
  /// Earlier views end here. The packed bytes are kept, as far as they fit.
  typename Data::View resize(const typename Data::Shape& shape) {
    binding_.packed = static_cast<detail::LayoutOf<Data>*>(binding_.layout)->reshape(shape);
    return view();
  }

 private:
  detail::Binding binding_;
};

namespace detail {

/// How a parameter is passed: the caller gives an `Argument`, the task keeps a `Kept`, and kernels see a
/// `View`. Anything but a mode is a value.
template <class Value>
struct Parameter {
  static_assert(!std::is_base_of_v<AnyHandle, Value>, "a handle needs a mode, such as In or InOut");
  static_assert(std::is_same_v<Value, std::decay_t<Value>>,
                "a value parameter is copied: give its plain type");

  static constexpr bool is_operand = false;
  static constexpr bool is_many = false;
  static constexpr bool needs_host = false;
  using Argument = Value;
  using Kept = Value;
  using View = Value;
};

template <class Kind, class Viewed, Mode How>
struct OperandParameter {
  static constexpr bool is_operand = true;
  static constexpr bool is_many = false;
  static constexpr Mode mode = How;
  using Data = Kind;
  using Argument = Handle<Kind>;
  struct Kept {};
  using View = Viewed;
  static constexpr bool needs_host = false;
  static constexpr const Reducer* reducer = nullptr;

  static View view(const Binding& binding) { return LayoutOf<Kind>::view(binding); }
  /// Sizes only.
  static View outline(const typename Kind::Shape& shape) { return Kind::bind(shape, nullptr); }
};

template <class Data>
struct Parameter<In<Data>> : OperandParameter<Data, typename Data::ConstView, Mode::read> {};
template <class Data>
struct Parameter<Out<Data>> : OperandParameter<Data, typename Data::View, Mode::write> {};
template <class Data>
struct Parameter<InOut<Data>> : OperandParameter<Data, typename Data::View, Mode::read_write> {};

template <class Data>
struct Parameter<Commute<Data>> : OperandParameter<Data, typename Data::View, Mode::commute> {};
template <class Data>
struct Parameter<Scratch<Data>> : OperandParameter<Data, typename Data::View, Mode::scratch> {};

template <class Data, class Operator>
struct Parameter<Reduce<Data, Operator>> : OperandParameter<Data, typename Data::View, Mode::reduce> {
  static_assert(!VariableSized<Data>, "all contributions to a reduction have one shape");

  static constexpr Reducer functions{
      .set_identity = [](Binding value) { Operator::identity(LayoutOf<Data>::view(value)); },
      .combine =
          [](Binding from, Binding into) {
            Operator::combine(typename Data::ConstView(LayoutOf<Data>::view(from)),
                              LayoutOf<Data>::view(into));
          }};
  static constexpr const Reducer* reducer = &functions;
};

template <class Data>
struct Parameter<Resize<Data>> : OperandParameter<Data, typename Data::View, Mode::update> {
  static_assert(VariableSized<Data>, "only Variable<...> data can be resized");

  using View = Resizable<Data>;
  static constexpr bool needs_host = true;
  static View view(const Binding& binding) { return View{binding}; }
};

}  // namespace detail

/// Any number of operands in one mode, such as `Many<In<Tile>>`. The caller gives a range or a braced list of
/// handles, which may be empty, and kernels get a `std::vector` with one view for each handle.
template <class Operand>
struct Many {
  static_assert(detail::Parameter<Operand>::is_operand, "Many takes a mode, as in Many<In<Tile>>");
  using Element = typename detail::Parameter<Operand>::Argument;

  Many() = default;
  Many(std::initializer_list<Element> list) : handles{list} {}
  template <class Range>
    requires requires(Range& range) {
      { *std::begin(range) } -> std::convertible_to<Element>;
    }
  Many(Range&& range) {  // NOLINT(*-forwarding-reference-overload, *-missing-std-forward): it copies handles.
    for (const Element& handle : range) handles.push_back(handle);
  }

  std::vector<Element> handles;
};

namespace detail {

template <class Operand>
struct Parameter<Many<Operand>> {
  static constexpr bool is_operand = false;
  static constexpr bool is_many = true;
  static constexpr bool needs_host = Parameter<Operand>::needs_host;
  using Each = Operand;
  using Argument = Many<Operand>;
  /// The number of operands.
  using Kept = std::size_t;
  using View = std::vector<typename Parameter<Operand>::View>;
};

/// What `flops` and `can_run` see of a parameter.
template <class P>
struct Outline {
  using type = P;
};
template <class P>
  requires Parameter<P>::is_operand
struct Outline<P> {
  using type = decltype(Parameter<P>::outline({}));
};
template <class Operand>
struct Outline<Many<Operand>> {
  using type = std::vector<typename Outline<Operand>::type>;
};
template <class P>
using OutlineOf = typename Outline<P>::type;

template <class P>
using ViewOf = typename Parameter<P>::View;
template <class P>
using ArgumentOf = typename Parameter<P>::Argument;

}  // namespace detail
}  // namespace orrery

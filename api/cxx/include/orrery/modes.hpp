#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include <orrery/handle.hpp>
#include <orrery/views.hpp>

namespace orrery {

/// The access mode for an operand that the kernel only reads, through a const view. The task runs after the
/// last writer of the data, in parallel with other readers.
///
/// Like every access mode, it names an operand in a codelet's signature, as in `In<Vector<double>>`, and
/// wraps a handle in a one-off task, as in `In{x}`.
template <class Data>
struct In {
  Handle<Data> handle;
};
/// The access mode for an operand that the kernel overwrites completely. The old contents are not fetched,
/// and the kernel must not read them. The task runs after all earlier tasks that use the data.
template <class Data>
struct Out {
  Handle<Data> handle;
};
/// The access mode for an operand that the kernel reads and writes. The task runs after all earlier tasks
/// that use the data.
template <class Data>
struct InOut {
  Handle<Data> handle;
};
/// The access mode for an operand of which the kernel may write only some entries. It is like `InOut`, except
/// that the data need not have been written before. Its other entries are then unspecified.
template <class Data>
struct PartlyOut {
  Handle<Data> handle;
};

/// The access mode for an update whose order does not matter. The kernel reads and writes the operand.
/// Consecutive `Commute` tasks on a handle run one at a time, but in any order.
template <class Data>
struct Commute {
  Handle<Data> handle;
};
/// The access mode for a private workspace with the handle's shape. Its initial contents are unspecified, and
/// the operand adds no dependency.
template <class Data>
struct Scratch {
  Handle<Data> handle;
};
/// The access mode for a contribution to a reduction. Consecutive `Reduce` tasks on a handle run in parallel.
///
/// The kernel's view is an accumulator that holds either the identity or the contributions of other tasks, so
/// the kernel must combine its own contribution with what is there. The next use of the handle in another
/// mode sees its old value combined with all the contributions, in an unspecified order. A handle that was
/// never written counts as holding the identity.
/// @tparam Data The data kind, which must not be variable-sized.
/// @tparam Operator A type such as `Sum`, with two static functions that run on the host. `identity(view)`
///   sets a view to the identity. `combine(from, into)` merges one view into another, and must be associative
///   and commutative.
template <class Data, class Operator>
struct Reduce {
  Handle<Data> handle;
};
/// The access mode for `Variable` data whose shape the kernel may change. The kernel receives a `Resizable`,
/// through which it reads and writes the data. The task runs on a CPU, and the data need not have been
/// written before.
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
PartlyOut(Handle<Data>) -> PartlyOut<Data>;
template <class Data>
Commute(Handle<Data>) -> Commute<Data>;
template <class Data>
Scratch(Handle<Data>) -> Scratch<Data>;
template <class Data>
Resize(Handle<Data>) -> Resize<Data>;

/// The reduction operator that adds entry by entry. It works on any dense data kind.
struct Sum {
  /// Sets every entry to zero.
  static void identity(auto value) {
    detail::for_each_pair(value, value, [](const auto& /*same*/, auto& entry) { entry = {}; });
  }
  /// Adds each entry of `from` to the corresponding entry of `into`.
  static void combine(auto from, auto into) {
    detail::for_each_pair(from, into, [](const auto& term, auto& sum) { sum += term; });
  }
};

/// Makes a reduction give the same bits on any workers and any number of ranks, if its kernels do, as in
/// `Reduce<Scalar<double>, Reproducible<Sum>>`. Each task gets an accumulator of its own, and those are
/// merged pairwise in the order of submission.
template <class Operator>
struct Reproducible : Operator {};

/// What a kernel receives for a `Resize` operand. It is valid only until the kernel returns.
template <class Data>
class Resizable {
 public:
  /// Only the runtime constructs a `Resizable`.
  explicit Resizable(detail::Binding binding) : binding_{binding} {}

  /// Returns a view of the data in its current shape.
  typename Data::View view() const { return detail::LayoutOf<Data>::view(binding_); }
  /// Changes the shape of the data, and invalidates all earlier views. As many bytes of the packed form are
  /// preserved as fit in the new size. If the call throws, the shape is unchanged.
  /// @return A view of the data in its new shape.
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
struct Parameter<PartlyOut<Data>> : OperandParameter<Data, typename Data::View, Mode::update> {};

template <class Data>
struct Parameter<Commute<Data>> : OperandParameter<Data, typename Data::View, Mode::commute> {};
template <class Data>
struct Parameter<Scratch<Data>> : OperandParameter<Data, typename Data::View, Mode::scratch> {};

template <class Operator>
inline constexpr bool is_reproducible = false;
template <class Operator>
inline constexpr bool is_reproducible<Reproducible<Operator>> = true;

template <class Data, class Operator>
constexpr Number summed_number() {
  if constexpr ((std::is_same_v<Operator, Sum> || std::is_same_v<Operator, Reproducible<Sum>>) &&
                Dense<Data>) {
    using T = std::remove_pointer_t<decltype(Data::View::data)>;
    if (std::is_same_v<T, float>) return Number::float32;
    if (std::is_same_v<T, double>) return Number::float64;
    if (std::is_integral_v<T> && sizeof(T) == 4) return Number::integer32;
    if (std::is_integral_v<T> && sizeof(T) == 8) return Number::integer64;
  }
  return Number::none;
}

template <class Data, class Operator>
struct Parameter<Reduce<Data, Operator>> : OperandParameter<Data, typename Data::View, Mode::reduce> {
  static_assert(!VariableSized<Data>, "all contributions to a reduction have one shape");

  static constexpr Reducer functions{
      .set_identity = [](Binding value) { Operator::identity(LayoutOf<Data>::view(value)); },
      .combine =
          [](Binding from, Binding into) {
            Operator::combine(typename Data::ConstView(LayoutOf<Data>::view(from)),
                              LayoutOf<Data>::view(into));
          },
      .summed = summed_number<Data, Operator>(),
      .is_reproducible = is_reproducible<Operator>};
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

/// A parameter that stands for any number of operands in one access mode, such as `Many<In<Tile>>`. The
/// caller passes a range or a braced list of handles, which may be empty. The kernel receives a `std::vector`
/// with one view for each handle, in the same order.
template <class Operand>
struct Many {
  static_assert(detail::Parameter<Operand>::is_operand, "Many takes a mode, as in Many<In<Tile>>");
  /// The type of one handle.
  using Element = typename detail::Parameter<Operand>::Argument;

  Many() = default;
  Many(std::initializer_list<Element> list) : handles{list} {}
  template <class Range>
    requires requires(Range& range) {
      { *std::begin(range) } -> std::convertible_to<Element>;
    }
  /// Copies the handles from a range of handles or parts.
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

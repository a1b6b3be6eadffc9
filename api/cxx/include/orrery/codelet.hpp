#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <orrery/cuda_context.hpp>
#include <orrery/typed_task.hpp>

namespace orrery {
namespace detail {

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
  static Result call(Arguments... arguments) {
    return static_cast<Result>(Lambda{}(std::forward<Arguments>(arguments)...));
  }
};

/// What a `flops` function sees: the shape of an operand, with no data.
template <class P>
ViewOf<P> outline(const ArgumentOf<P>& argument) {
  if constexpr (Parameter<P>::is_operand) {
    return Parameter<P>::Data::bind(argument.shape(), nullptr);
  } else {
    return argument;
  }
}

template <class Lambda>
struct LambdaBody {
  Lambda lambda;

  template <class... Views>
  void operator()(const KernelCall& /*call*/, Views&&... views) {
    lambda(std::forward<Views>(views)...);
  }
};

template <class P>
decltype(auto) unwrap(P& argument) {
  if constexpr (Parameter<P>::is_operand) {
    return std::move(argument.handle);
  } else {
    return std::move(argument);
  }
}

}  // namespace detail

/// A kind of task: a signature, and a kernel for each kind of device that can run it. Calling a codelet with
/// handles and values makes a task, which keeps its own copy of the kernels.
template <class... Parameters>
struct Codelet {
  /// For messages and performance models. It must outlive the runtime, as a literal does.
  const char* name = "task";
  detail::Function<void, detail::ViewOf<Parameters>...> cpu = {};
  /// Only enqueues work on the context's stream.
  detail::Function<void, CudaContext&, detail::ViewOf<Parameters>...> cuda = {};
  /// Called at submission, with views that have sizes but no data.
  detail::Function<double, detail::ViewOf<Parameters>...> flops = {};

  auto operator()(detail::ArgumentOf<Parameters>... arguments) const {
    using detail::bit;
    detail::Kinds kinds = 0;
    if (cpu.pointer != nullptr) kinds |= bit(DeviceKind::cpu) | bit(DeviceKind::simulated);
    if (cuda.pointer != nullptr) kinds |= bit(DeviceKind::cuda);
    const double work =
        flops.pointer != nullptr ? flops.pointer(detail::outline<Parameters>(arguments)...) : 0;
    return TypedTask<Body, Parameters...>{name, kinds, work, Body{cpu, cuda}, std::move(arguments)...};
  }

 private:
  struct Body {
    decltype(Codelet::cpu) cpu;
    decltype(Codelet::cuda) cuda;

    void operator()(const detail::KernelCall& call, detail::ViewOf<Parameters>... views) const {
      if (call.kind == DeviceKind::cuda) {
        cuda.pointer(*static_cast<CudaContext*>(call.context), std::move(views)...);
      } else {
        cpu.pointer(std::move(views)...);
      }
    }
  };
};

/// A one-off task for a CPU. The lambda may capture; the other arguments are `In{x}`, `Out{x}`, `InOut{x}` or
/// values.
template <class Lambda, class... Parameters>
  requires std::is_invocable_v<Lambda&, detail::ViewOf<Parameters>...>
auto task(const char* name, Lambda lambda, Parameters... arguments) {
  return TypedTask<detail::LambdaBody<Lambda>, Parameters...>{
      name, detail::bit(DeviceKind::cpu), 0, {std::move(lambda)}, detail::unwrap(arguments)...};
}

}  // namespace orrery

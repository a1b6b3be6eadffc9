#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include <orrery/codelet_model.hpp>
#include <orrery/cuda_context.hpp>
#include <orrery/error.hpp>
#include <orrery/kernels.hpp>
#include <orrery/team.hpp>
#include <orrery/typed_task.hpp>

namespace orrery {

class OpenClContext;

namespace detail {

/// What a `flops` function sees: the shape of an operand, with no data.
template <class P>
OutlineOf<P> outline(const ArgumentOf<P>& argument) {
  if constexpr (Parameter<P>::is_operand) {
    return Parameter<P>::outline(argument.shape());
  } else if constexpr (Parameter<P>::is_many) {
    OutlineOf<P> outlines;
    for (const auto& handle : argument.handles)
      outlines.push_back(outline<typename Parameter<P>::Each>(handle));
    return outlines;
  } else {
    return argument;
  }
}

template <class View>
View plain(const View& view) {
  return view;
}
template <class Data>
typename Data::View plain(const Resizable<Data>& resizable) {
  return resizable.view();
}
template <class Data>
std::vector<typename Data::View> plain(const std::vector<Resizable<Data>>& many) {
  std::vector<typename Data::View> views;
  views.reserve(many.size());
  for (const Resizable<Data>& resizable : many) views.push_back(resizable.view());
  return views;
}

template <class Lambda>
struct LambdaBody {
  Lambda lambda;

  template <class... Views>
  void run(const KernelCall& /*call*/, Views&&... views) {
    lambda(std::forward<Views>(views)...);
  }
  static bool has_predicate() { return false; }
  static Parallelism parallelism() { return Parallelism::none; }
  static std::optional<int> next_variant(const KernelCall& call, const auto&... /*views*/) {
    return call.variant == 0 ? std::optional{0} : std::nullopt;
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
  /// Each kernel is a function, a lambda that captures nothing, or `variants<f, g, ...>`.
  detail::Kernels<detail::ViewOf<Parameters>...> cpu = {};
  /// For a task that may span several cores, one of these two takes the place of `cpu`. A fork-join kernel is
  /// called once, and an SPMD kernel on every member of the team at once.
  detail::Kernels<Team&, detail::ViewOf<Parameters>...> fork_join = {};
  detail::Kernels<Team&, detail::ViewOf<Parameters>...> spmd = {};
  /// These two only enqueue work on their context.
  detail::Kernels<CudaContext&, detail::ViewOf<Parameters>...> cuda = {};
  detail::Kernels<OpenClContext&, detail::ViewOf<Parameters>...> opencl = {};
  /// Called at submission, with views that have sizes but no data.
  detail::Function<double, detail::OutlineOf<Parameters>...> flops = {};
  /// Whether a worker may run that variant of its kind's kernel (0 if there is just one). Among those that it
  /// may, the models choose. It may look only at the sizes of the views, and must treat all CPU workers
  /// alike.
  detail::Function<bool, const Worker&, int, detail::OutlineOf<Parameters>...> can_run = {};
  detail::CodeletModel<detail::OutlineOf<Parameters>...> model = {};

  auto operator()(detail::ArgumentOf<Parameters>... arguments) const {
    using detail::bit;
    detail::Kinds kinds = 0;
    if (cpu.count + fork_join.count + spmd.count != 0)
      kinds |= bit(DeviceKind::cpu) | bit(DeviceKind::simulated);
    if (cuda.count != 0) kinds |= bit(DeviceKind::cuda);
    if (opencl.count != 0) kinds |= bit(DeviceKind::opencl);
    const double work =
        flops.pointer != nullptr ? flops.pointer(detail::outline<Parameters>(arguments)...) : 0;
    std::unique_ptr<const detail::Model> modelled;
    if (model.is_declared()) modelled = model.of_task(detail::outline<Parameters>(arguments)...);
    return TypedTask<Body, Parameters...>{
        name, kinds, work, std::move(modelled), [this] { return make_body(); }, std::move(arguments)...};
  }

 private:
  /// Laid out tightly, so that a task's values usually fit inline beside it.
  struct Body {
    union {
      typename decltype(Codelet::cpu)::Table cpu;
      typename decltype(Codelet::spmd)::Table team;
    };
    typename decltype(Codelet::cuda)::Table cuda;
    typename decltype(Codelet::opencl)::Table opencl;
    decltype(Codelet::can_run) predicate;
    std::uint8_t cpu_count;
    std::uint8_t cuda_count;
    std::uint8_t opencl_count;
    detail::Parallelism style;

    bool has_predicate() const { return predicate.pointer != nullptr; }
    detail::Parallelism parallelism() const { return style; }
    int count_for(DeviceKind kind) const {
      if (kind == DeviceKind::cuda) return cuda_count;
      return kind == DeviceKind::opencl ? opencl_count : cpu_count;
    }
    std::optional<int> next_variant(const detail::KernelCall& call,
                                    const detail::OutlineOf<Parameters>&... views) const {
      for (int variant = call.variant; variant < count_for(call.worker->kind); ++variant) {
        if (!has_predicate() || predicate.pointer(*call.worker, variant, views...)) return variant;
      }
      return std::nullopt;
    }

    void run(const detail::KernelCall& call, detail::ViewOf<Parameters>... views) const {
      const DeviceKind kind = call.worker->kind;
      const std::optional<int> variant =
          has_predicate() ? next_variant(call, detail::plain(views)...) : call.variant;
      if (!variant) throw Error{"can_run has changed its answer since the task was submitted"};
      if (kind == DeviceKind::cuda) {  // NOLINT(bugprone-branch-clone): the kernels' types differ.
        cuda.at(*variant, cuda_count)(*static_cast<CudaContext*>(call.context), std::move(views)...);
      } else if (kind == DeviceKind::opencl) {
        opencl.at(*variant, opencl_count)(*static_cast<OpenClContext*>(call.context), std::move(views)...);
      } else if (style == detail::Parallelism::none) {
        cpu.at(*variant, cpu_count)(std::move(views)...);
      } else {
        Team whole{static_cast<core::ThreadTeam*>(call.context)};
        const auto kernel = team.at(*variant, cpu_count);
        if (style == detail::Parallelism::fork_join) return kernel(whole, std::move(views)...);
        whole.run([&](Team& member) { kernel(member, views...); });
      }
    }
  };

  Body make_body() const {
    if (fork_join.count == 0 && spmd.count == 0)
      return {{.cpu = cpu.table}, cuda.table, opencl.table, can_run,
              cpu.count,          cuda.count, opencl.count, detail::Parallelism::none};
    if (cpu.count != 0 || (fork_join.count != 0 && spmd.count != 0))
      throw UsageError{"a codelet can have only one of cpu, fork_join and spmd"};
    const auto& kernels = spmd.count != 0 ? spmd : fork_join;
    const auto style = spmd.count != 0 ? detail::Parallelism::spmd : detail::Parallelism::fork_join;
    return {{.team = kernels.table}, cuda.table, opencl.table, can_run,
            kernels.count,           cuda.count, opencl.count, style};
  }
};

/// A one-off task for a CPU. The lambda may capture; the other arguments are handles in modes, such as
/// `In{x}`, or values.
template <class Lambda, class... Parameters>
  requires std::is_invocable_v<Lambda&, detail::ViewOf<Parameters>...>
auto task(const char* name, Lambda lambda, Parameters... arguments) {
  return TypedTask<detail::LambdaBody<Lambda>, Parameters...>{
      name,
      detail::bit(DeviceKind::cpu),
      0,
      nullptr,
      [&] { return detail::LambdaBody<Lambda>{std::move(lambda)}; },
      detail::unwrap(arguments)...};
}

}  // namespace orrery

#pragma once

#include <cstddef>
#include <tuple>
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
  static constexpr bool is_repeatable = std::is_invocable_v<const Lambda&, Views...>;
  template <class... Views>
  void run(const KernelCall& /*call*/, Views&&... views) {
    lambda(std::forward<Views>(views)...);
  }
  static constexpr bool may_batch = false;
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
/// handles and values makes a task, which you pass to `Runtime::submit`.
///
/// Each function must be a plain function or a lambda that captures nothing. A kernel may also be a list of
/// implementations, `variants<f, g, ...>`. Give at most one of `cpu`, `fork_join` and `spmd`. Kernels run on
/// the workers' threads, and several tasks may call the same kernel at once. A kernel that throws fails its
/// task.
///
/// @tparam Parameters The signature. A parameter in an access mode, such as `In<Vector<double>>`, is an
///   operand: the caller passes a handle, and the kernel receives a view. Any other parameter is a value that
///   is copied into the task.
template <class... Parameters>
struct Codelet {
  /// Ready tasks of one codelet that do not depend on each other, as a batch kernel receives them. There is
  /// at least one, and their sizes may differ. A batch is valid only during the call.
  class Batch {
   public:
    explicit Batch(const detail::KernelCall& first) : first_{&first} {}

    /// Returns the number of tasks.
    std::size_t size() const { return first_->count; }
    /// Returns what a kernel for that task alone would receive: a view for each operand, and a copy of each
    /// value.
    std::tuple<detail::ViewOf<Parameters>...> operator[](std::size_t task) const {
      return Body::views(first_[task]);
    }

   private:
    const detail::KernelCall* first_;
  };

  /// Identifies the codelet in messages and performance models. The string must outlive the runtime, as a
  /// literal does.
  const char* name = "task";
  /// The kernel that runs on one CPU core.
  detail::Kernels<detail::ViewOf<Parameters>...> cpu = {};
  /// The kernel of a parallel task that is called once, while the other members of its team stand by. It
  /// receives a `Team&` before the parameters, and may call `Team::run` or start threads of its own.
  detail::Kernels<Team&, detail::ViewOf<Parameters>...> fork_join = {};
  /// The kernel of a parallel task that is called on every member of its team at once. It receives a `Team&`
  /// before the parameters, and each call gets its own copy of the values.
  detail::Kernels<Team&, detail::ViewOf<Parameters>...> spmd = {};
  /// The kernel for CUDA devices. It runs on the host, receives a `CudaContext&` before the parameters, and
  /// only enqueues work on the context's stream.
  detail::Kernels<CudaContext&, detail::ViewOf<Parameters>...> cuda = {};
  /// The kernel for OpenCL devices. It runs on the host, receives an `OpenClContext&` before the parameters,
  /// and only enqueues work on the context's queue.
  detail::Kernels<OpenClContext&, detail::ViewOf<Parameters>...> opencl = {};
  /// In place of `cuda`: a kernel that enqueues the work of several tasks at once, so that small tasks share
  /// their launches. If it throws, all those tasks fail.
  detail::Function<void, CudaContext&, Batch> cuda_batch = {};
  /// Likewise, in place of `opencl`.
  detail::Function<void, OpenClContext&, Batch> opencl_batch = {};
  /// Returns a task's operation count, for scheduling and statistics. It is called when the task is made,
  /// with views that have the sizes that the handles were created with, but no data.
  detail::Function<double, detail::OutlineOf<Parameters>...> flops = {};
  /// Returns whether a worker may run a variant of the kernel for its kind of device. It receives the
  /// `Worker`, the variant's number (0 if there is only one), and then the same arguments as `flops`. Any
  /// thread may call it. Its answer must be the same for all CPU workers, and must not change over time.
  detail::Function<bool, const Worker&, int, detail::OutlineOf<Parameters>...> can_run = {};
  /// Declares what is known about the running time, for the performance models. All fields are optional, and
  /// each function receives the same arguments as `flops`.
  ///
  /// - `fit` is the formula of the regression; see `Fit`.
  /// - `size` returns the problem size n, for a power law.
  /// - `terms` returns the `Terms` of which the time is a linear function.
  /// - `cost` returns an estimate in seconds, or `std::nullopt`. It receives a `Worker` and a variant's
  ///   number before the other arguments, and any thread may call it.
  /// - `common_cost` returns an estimate in seconds on one core, which is scaled by the ratio of the flop
  ///   rates for other hardware.
  detail::CodeletModel<detail::OutlineOf<Parameters>...> model = {};

  /// Makes a task, without submitting it. The task keeps its own copy of the kernels, so the codelet need not
  /// outlive it. Any thread may call this function.
  /// @param arguments A handle for each operand, a range of handles for each `Many`, and a value for each
  ///   other parameter.
  /// @return The task, to be passed to `Runtime::submit`.
  /// @throws UsageError If the codelet has more than one of `cpu`, `fork_join` and `spmd`, or both a kernel
  /// and a batch kernel for one kind of device.
  auto operator()(detail::ArgumentOf<Parameters>... arguments) const {
    using detail::bit;
    detail::Kinds kinds = 0;
    if (cpu.count + fork_join.count + spmd.count != 0)
      kinds |= bit(DeviceKind::cpu) | bit(DeviceKind::simulated);
    if (cuda.count != 0 || cuda_batch.pointer != nullptr) kinds |= bit(DeviceKind::cuda);
    if (opencl.count != 0 || opencl_batch.pointer != nullptr) kinds |= bit(DeviceKind::opencl);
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
    union {
      typename decltype(Codelet::cuda)::Table cuda;
      void (*cuda_batch)(CudaContext&, Batch);
    };
    union {
      typename decltype(Codelet::opencl)::Table opencl;
      void (*opencl_batch)(OpenClContext&, Batch);
    };
    decltype(Codelet::can_run) predicate;
    std::uint8_t cpu_count;
    std::uint8_t cuda_count;
    std::uint8_t opencl_count;
    detail::Parallelism style;
    detail::Kinds batched;

    static constexpr bool may_batch = true;
    static auto views(const detail::KernelCall& call) {
      return TypedTask<Body, Parameters...>::views(call, std::index_sequence_for<Parameters...>{});
    }
    /// A simulated device imitates a CUDA device.
    std::uintptr_t batch_function(DeviceKind kind) const {
      if (kind == DeviceKind::simulated) kind = DeviceKind::cuda;
      if ((batched & detail::bit(kind)) == 0) return 0;
      return kind == DeviceKind::cuda ? reinterpret_cast<std::uintptr_t>(cuda_batch)
                                      : reinterpret_cast<std::uintptr_t>(opencl_batch);
    }
    /// Returns false if the worker has no batch kernel.
    bool run_batch(const detail::KernelCall& call) const {
      if ((batched & detail::bit(call.worker->kind)) == 0) return false;
      call.worker->kind == DeviceKind::cuda
          ? cuda_batch(*static_cast<CudaContext*>(call.context), Batch{call})
          : opencl_batch(*static_cast<OpenClContext*>(call.context), Batch{call});
      return true;
    }

    template <class...>
    static constexpr bool is_repeatable = true;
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
    Body body{{.cpu = cpu.table}, {.cuda = cuda.table}, {.opencl = opencl.table},  can_run, cpu.count,
              cuda.count,         opencl.count,         detail::Parallelism::none, 0};
    if (fork_join.count != 0 || spmd.count != 0) {
      if (cpu.count != 0 || (fork_join.count != 0 && spmd.count != 0))
        throw UsageError{"a codelet can have only one of cpu, fork_join and spmd"};
      const auto& kernels = spmd.count != 0 ? spmd : fork_join;
      body.team = kernels.table;
      body.cpu_count = kernels.count;
      body.style = spmd.count != 0 ? detail::Parallelism::spmd : detail::Parallelism::fork_join;
    }
    const auto note_batched = [&body](DeviceKind kind, std::uint8_t& count) {
      if (std::exchange(count, 1) != 0)
        throw UsageError{
            "a codelet can have either a kernel or a batch kernel for a kind of device, not both"};
      body.batched |= detail::bit(kind);
    };
    if (cuda_batch.pointer != nullptr) {
      note_batched(DeviceKind::cuda, body.cuda_count);
      body.cuda_batch = cuda_batch.pointer;
    }
    if (opencl_batch.pointer != nullptr) {
      note_batched(DeviceKind::opencl, body.opencl_count);
      body.opencl_batch = opencl_batch.pointer;
    }
    return body;
  }
};

/// Makes a one-off task that runs a lambda on one CPU core. Unlike a codelet's kernel, the lambda may
/// capture.
/// @param name Identifies the task in messages and performance models. The string must outlive the runtime,
///   as a literal does.
/// @param lambda The kernel. It receives a view for each operand, and the other arguments as they are.
/// @param arguments Values, and handles that are wrapped in an access mode, such as `In{x}`.
/// @return The task, to be passed to `Runtime::submit`.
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

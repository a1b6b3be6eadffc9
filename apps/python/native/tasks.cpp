// Tasks whose kernels are Python functions or compiled code, and reductions by Python functions.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <utility>

#include <orrery/cuda_context.hpp>

#include "arrays.hpp"
#include "bound_runtime.hpp"
#include "lasting_names.hpp"

namespace orrery::python {
namespace {

using detail::Mode;

/// Calls `body` with the GIL, and fails the task if it raises.
void run_python(const auto& body) {
  const WithGil gil;
  Kept::release_dropped();
  try {
    body();
  } catch (const nb::python_error& error) {
    const nb::str cause{package_function("orrery._errors", "describe")(error.value())};
    throw Error{cause.c_str()};
  }
}

using CompiledKernel = bool(void** data, const std::int64_t* shapes, const double* values);

struct TaskArguments {
  /// A tuple of the CPU kernel, the CUDA kernel, their values and their keywords.
  Kept objects;
  std::shared_ptr<std::atomic<bool>> is_cancelled;
  /// For each operand.
  std::vector<bool> is_writable;
  CompiledKernel* compiled;
  std::vector<double> values;
};

/// An operand's memory is the kernel's only while it runs.
void refuse_escaped_views(const std::vector<nb::object>& views) {
  const auto has_escaped = [](const nb::object& view) { return Py_REFCNT(view.ptr()) > 1; };
  if (std::ranges::none_of(views, has_escaped)) return;
  // Only garbage may refer to it.
  for (int generation = 0; generation < 3; ++generation) {
    package_function("gc", "collect")(generation);
    if (std::ranges::none_of(views, has_escaped)) return;
  }
  throw Error{"the kernel has kept a view of an operand, which is valid only until it returns: keep a copy"};
}

/// The context is null on a CPU.
void call_function(const TaskArguments& task, const detail::Binding* operands, const CudaContext* context) {
  const auto objects = nb::borrow<nb::tuple>(task.objects.get());
  const auto values = nb::borrow<nb::tuple>(objects[2]);
  std::vector<nb::object> views;
  std::vector<PyObject*> arguments;
  views.reserve(task.is_writable.size());
  arguments.reserve(1 + task.is_writable.size() + values.size());
  nb::object function = objects[0];
  nb::object launch;
  if (context != nullptr) {
    launch = package_function("orrery._gpu", "Launch")(reinterpret_cast<std::uintptr_t>(context->stream()));
    function = launch.attr("run");
    arguments.push_back(objects[1].ptr());
  }
  for (const bool is_writable : task.is_writable) {
    views.push_back(context != nullptr ? gpu_view_of(*operands++, launch)
                                       : view_of(*operands++, is_writable));
    arguments.push_back(views.back().ptr());
  }
  for (const nb::handle value : values) arguments.push_back(value.ptr());
  PyObject* result =
      PyObject_VectorcallDict(function.ptr(), arguments.data(), arguments.size(), objects[3].ptr());
  if (result == nullptr) throw nb::python_error{};
  Py_DECREF(result);
  refuse_escaped_views(views);
}

void call_compiled(const TaskArguments& task, const detail::Binding* operands) {
  std::vector<void*> data(task.is_writable.size());
  std::vector<std::int64_t> shapes;
  for (void*& address : data) {
    const ArrayMemory memory = memory_of(*operands++);
    address = memory.first;
    shapes.insert(shapes.end(), memory.shape.begin(), memory.shape.end());
  }
  if (!task.compiled(data.data(), shapes.data(), task.values.data()))
    throw Error{"the compiled kernel has returned false"};
}

constexpr detail::Kernel python_kernel = [] {
  detail::Kernel kernel = detail::kernel_keeping<TaskArguments>([](const detail::KernelCall& call) {
    const auto& task = *static_cast<const TaskArguments*>(call.arguments);
    if (*task.is_cancelled) throw Error{"it was cancelled"};
    const auto* context =
        call.worker->kind == DeviceKind::cuda ? static_cast<const CudaContext*>(call.context) : nullptr;
    if (task.compiled != nullptr && context == nullptr) return call_compiled(task, call.operands);
    run_python([&] { call_function(task, call.operands, context); });
  });
  kernel.next_variant = [](const detail::KernelCall& call) {
    return call.variant == 0 ? std::optional{0} : std::nullopt;
  };
  kernel.is_repeatable = true;
  kernel.has_children = true;
  return kernel;
}();

/// A `Reducer` is a pair of plain functions with static lifetime, so each operator takes one of a fixed
/// number of pairs.
class Reducers {
 public:
  static constexpr std::size_t most = 128;

  /// The operator has the methods `_set_identity` and `_combine`. Returns its number.
  static std::size_t add(nb::object reduce, bool is_reproducible) {
    static const auto pairs = make_pairs(std::make_index_sequence<most>{});
    if (count == most) throw UsageError{"a process can have only 128 different reduction operators"};
    operators[count] = reduce.release().ptr();
    all[count] = pairs[count];
    all[count].is_reproducible = is_reproducible;
    return count++;
  }

  static inline std::array<detail::Reducer, most> all{};

 private:
  [[gnu::noinline]] static void set_identity(std::size_t number, detail::Binding value) {
    run_python([&] { nb::handle{operators[number]}.attr("_set_identity")(view_of(value, true)); });
  }
  [[gnu::noinline]] static void combine(std::size_t number, detail::Binding from, detail::Binding into) {
    run_python(
        [&] { nb::handle{operators[number]}.attr("_combine")(view_of(from, false), view_of(into, true)); });
  }
  template <std::size_t... Number>
  static std::array<detail::Reducer, most> make_pairs(std::index_sequence<Number...> /*numbers*/) {
    return {
        detail::Reducer{[](detail::Binding value) { set_identity(Number, value); },
                        [](detail::Binding from, detail::Binding into) { combine(Number, from, into); }}...};
  }

  static inline std::array<PyObject*, most> operators{};
  static inline std::size_t count = 0;
};

/// Python names a mode by its `Mode`, and a reduction by `Mode::reduce` plus the number of its operator.
detail::Access access_to(const AnyHandle& handle, std::size_t mode) {
  constexpr auto reduce = static_cast<std::size_t>(Mode::reduce);
  detail::Access access{Untyped::reference(handle).get(), static_cast<Mode>(std::min(mode, reduce))};
  if (mode >= reduce) access.reducer = &Reducers::all.at(mode - reduce);
  return access;
}

/// A CPU kernel with an `address` is compiled, and takes the `numbers`.
void submit(BoundRuntime& bound, const char* name, const nb::list& operands, const nb::tuple& modes,
            nb::tuple objects, std::uintptr_t address, std::vector<double> numbers, int priority,
            std::optional<int> rank) {
  Kept::release_dropped();
  const BoundRuntime::Use runtime{bound};
  api::Session& session = Untyped::session(*runtime);
  const auto kinds = static_cast<detail::Kinds>((objects[0].is_none() ? 0 : detail::bit(DeviceKind::cpu)) |
                                                (objects[1].is_none() ? 0 : detail::bit(DeviceKind::cuda)));
  TaskArguments arguments{Kept{std::move(objects)},
                          bound.is_cancelled(),
                          {},
                          std::bit_cast<CompiledKernel*>(address),
                          std::move(numbers)};
  std::vector<AnyHandle> handles;
  std::vector<detail::Access> accesses;
  handles.reserve(modes.size());
  accesses.reserve(modes.size());
  for (std::size_t i = 0; i < modes.size(); ++i) {
    const AnyHandle& handle = handles.emplace_back(*nb::cast<const Data&>(operands[i]));
    const Mode mode = accesses.emplace_back(access_to(handle, nb::cast<std::size_t>(modes[i]))).mode;
    arguments.is_writable.push_back(mode != Mode::read);
  }
  const detail::Task task{.name = api::lasting_task_name(name, "python"),
                          .kernel = &python_kernel,
                          .arguments = &arguments,
                          .kinds = kinds,
                          .role = detail::Role::user,
                          .accesses = accesses,
                          .options = {.priority = priority, .rank = rank},
                          .site = caller_site()};
  if (Untyped::is_recording(*runtime)) {
    without_gil([&] { Untyped::record(*runtime, task, handles); });
  } else {
    // Giving up the GIL for each task would cost more than all the rest.
    if (session.waits().may_lack_room()) without_gil([&] { session.waits().for_room(); });
    session.submit(task, false);
  }
  for (std::size_t i = 0; i < handles.size(); ++i) {
    if (accesses[i].mode == Mode::reduce && handles[i].owner()) bound.share_lifetime(handles[i]);
  }
}

}  // namespace

void bind_tasks(nb::module_& module) {
  for (const auto& [name, mode] : {std::pair{"READ", Mode::read},
                                   {"WRITE", Mode::write},
                                   {"READ_WRITE", Mode::read_write},
                                   {"UPDATE", Mode::update},
                                   {"COMMUTE", Mode::commute},
                                   {"SCRATCH", Mode::scratch},
                                   {"REDUCE", Mode::reduce}})
    module.attr(name) = static_cast<int>(mode);
  module.attr("ANY_RANK") = any_rank;
  module.def("add_reducer", Reducers::add);
  module.def("submit", submit);
}

}  // namespace orrery::python

// A task's way through the engine: ready, running, finished, ended.
#include "tasks/kernel.hpp"

#include <orrery/team.hpp>

#include "data/handle.hpp"
#include "descriptors/codelet.hpp"
#include "devices/accelerator.hpp"
#include "interfaces/multiformat.hpp"
#include "models/hooks.hpp"
#include "runtime/instance.hpp"
#include "scheduling/hooks.hpp"
#include "tasks/explicit_dependencies.hpp"
#include "tasks/inside.hpp"
#include "tasks/light_task.hpp"

namespace orrery::starpu {
namespace {

Job& job_in(void* arguments) { return *static_cast<Submitted*>(arguments)->job; }

Submitted& submitted_in(core::TaskView view) {
  return view.kernel() == &light_task_kernel ? fill_in(view) : view.arguments_as<Submitted>();
}

void** bind_buffers(starpu_task& task, const detail::Binding* operand, unsigned node) {
  void** buffers = ORRERY_STARPU_ARRAY(&task, interfaces);
  const unsigned count = buffer_count(task);
  buffers[count] = nullptr;
  for (unsigned buffer = 0; buffer < count; ++buffer) {
    buffers[buffer] = mode_of(task, buffer) != no_mode
                          ? interface_for(*operand++, stays_on_host(task, buffer) ? STARPU_MAIN_RAM : node)
                          : nullptr;
  }
  return buffers;
}

void run_on_cpus(const detail::KernelCall& call, const Job& job, starpu_cpu_func_t function) {
  starpu_task& task = *job.task;
  void** buffers = bind_buffers(task, call.operands, STARPU_MAIN_RAM);
  note_started(task, job.view);
  if (session().machine().is_predicted) return;
  if (call.context == nullptr) return function(buffers, task.cl_arg);
  const auto share = [&](Team& team) {
    const Inside inside{task};
    inside.join(team);
    function(buffers, task.cl_arg);
  };
  Team team{static_cast<core::ThreadTeam*>(call.context)};
  job.view.parallelism() == detail::Parallelism::spmd ? team.run(share) : share(team);
}

void begin_ending(core::TaskView view) {
  auto& [job, ending] = submitted_in(view);
  ending = end_unless_held(*job);
}

constexpr detail::Kernel keeping_a_job(void (*body)(const detail::KernelCall&), const detail::Hooks& hooks) {
  return {.run = body,
          .move_arguments =
              [](void* from, void* to) {
                new (to) Submitted{std::move(*static_cast<std::shared_ptr<Job>*>(from))};
              },
          .destroy_arguments = [](void* kept) { std::destroy_at(static_cast<Submitted*>(kept)); },
          .argument_bytes = sizeof(Submitted),
          .hooks = &hooks};
}

constexpr auto nothing = [](auto) {};
constexpr detail::Hooks task_hooks{on_ready, on_finish, end_or_wait};
constexpr detail::Hooks late_end_hooks{nothing, begin_ending, end_or_wait};
constexpr detail::Kernel late_end_kernel = keeping_a_job([](const detail::KernelCall&) {}, late_end_hooks);

}  // namespace

void run(Job& job, const detail::KernelCall& call) {
  starpu_task& task = *job.task;
  const Inside inside{task};
  task.status = STARPU_TASK_RUNNING;
  before_kernel(task);
  call_back(task, task.prologue_callback_pop_func, task.prologue_callback_pop_arg);
  job.variant = variant_for(task, *call.worker, job.has_chosen_variant ? *job.variant : call.variant);
  if (!job.variant) throw UsageError{"its codelet no longer has an implementation for the worker"};
  const Implementation chosen = implementation_of(*task.cl, call.worker->kind, *job.variant);
  if (call.worker->kind == DeviceKind::cpu) {
    run_on_cpus(call, job, chosen.function);
  } else {
    run_on_device(call, chosen.is_asynchronous, [&] {
      void** buffers = bind_buffers(task, call.operands, starpu_worker_get_local_memory_node());
      note_started(task, job.view);
      call_in_device_format(chosen.function, task, buffers);
      adopt_changes_of_kernel(job.view.operands(), starpu_worker_get_local_memory_node());
    });
  }
  after_kernel(task);
}

void on_ready(core::TaskView view) {
  Job& job = *submitted_in(view).job;
  starpu_task& task = *job.task;
  job.view = view;
  task.status = STARPU_TASK_READY;
  call_back(task, task.prologue_callback_func, task.prologue_callback_arg);
  if (view.kernel() != &empty_kernel) guarded([&] { note_ready(task, view); });
}

void on_finish(core::TaskView view) {
  Job& job = *submitted_in(view).job;
  starpu_task& task = *job.task;
  if (view.kernel() != &empty_kernel) note_ended(task);
  call_back(task, task.epilogue_callback_func, task.epilogue_callback_arg);
  job.view = {};
  if (core::CountingEvent* order = worker_order_of(task)) session().reach(*order);
  begin_ending(view);
}

/// End dependencies hold up a node of their own, since the task has let go of its data.
void end_or_wait(core::TaskView view) {
  guarded([&] {
    auto& [job, ending] = submitted_in(view);
    if (ending) return end(std::move(job), std::move(*ending));
    const Conditions open = Conditions::to_end(*job);
    const detail::Links links = open.links();
    flow().submit({.name = view.name(),
                   .kernel = &late_end_kernel,
                   .arguments = &job,
                   .role = detail::Role::housekeeping,
                   .site = view.site(),
                   .links = &links},
                  false);
  });
}

constexpr detail::Kernel task_kernel = [] {
  detail::Kernel kernel =
      keeping_a_job([](const detail::KernelCall& call) { run(job_in(call.arguments), call); }, task_hooks);
  kernel.next_variant = [](const detail::KernelCall& call) {
    return variant_for(*job_in(call.arguments).task, *call.worker, call.variant);
  };
  return kernel;
}();

constexpr detail::Kernel empty_kernel = keeping_a_job([](const detail::KernelCall&) {}, task_hooks);

starpu_task& task_of(core::TaskView view) { return *submitted_in(view).job->task; }

core::TaskView view_of(starpu_task& task) { return job_of(task).view; }

starpu_task* task_if_any(core::TaskView view) {
  const bool is_task =
      view.kernel() == &task_kernel || view.kernel() == &empty_kernel || view.kernel() == &light_task_kernel;
  return is_task ? &task_of(view) : nullptr;
}

}  // namespace orrery::starpu

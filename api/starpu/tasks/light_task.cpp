#include "tasks/light_task.hpp"

#include <cstring>
#include <utility>

#include "data/handle.hpp"
#include "descriptors/codelet.hpp"
#include "models/hooks.hpp"
#include "runtime/instance.hpp"
#include "tasks/inside.hpp"
#include "tasks/spare_blocks.hpp"

namespace orrery::starpu {
namespace {

static_assert(sizeof(LightTask) <= 3 * sizeof(core::ArgumentUnit));

LightTask& light_task_in(void* arguments) { return *static_cast<LightTask*>(arguments); }

std::optional<int> next_variant(const detail::KernelCall& call) {
  return first_implementation(*light_task_in(call.arguments).codelet, call.worker->kind, call.variant);
}

void run_light_task(const detail::KernelCall& call) {
  LightTask& light_task = light_task_in(call.arguments);
  const auto variant = next_variant(call);
  if (light_task.filled_in || call.worker->kind != DeviceKind::cpu || !variant || tasks_are_observed() ||
      session().machine().is_predicted)
    return run(*fill_in(light_task.view).job, call);

  starpu_codelet& codelet = *light_task.codelet;
  std::array<void*, STARPU_NMAXBUFS + 1> buffers;
  buffers[light_task.view.operands().size()] = nullptr;
  for (std::size_t buffer = 0; buffer < light_task.view.operands().size(); ++buffer)
    buffers[buffer] = interface_for(call.operands[buffer], STARPU_MAIN_RAM);
  const Inside inside{light_task};
  count_run_of(codelet);
  implementation_of(codelet, DeviceKind::cpu, *variant).function(buffers.data(), light_task.values());
}

void light_task_is_ready(core::TaskView view) {
  LightTask& light_task = view.arguments_as<LightTask>();
  light_task.view = view;
  if (light_task.filled_in) on_ready(view);
}

void light_task_has_finished(core::TaskView view) {
  if (view.arguments_as<LightTask>().filled_in) on_finish(view);
}

void light_task_is_released(core::TaskView view) {
  LightTask& light_task = view.arguments_as<LightTask>();
  if (light_task.filled_in) return end_or_wait(view);
  if (light_task.has_block != 0) free_values(light_task.values());
}

constexpr detail::Hooks light_task_hooks{light_task_is_ready, light_task_has_finished,
                                         light_task_is_released};

}  // namespace

LightTask::LightTask(starpu_task& task)
    : codelet{task.cl}, value_bytes{static_cast<std::uint32_t>(task.cl_arg_size)} {
  if (value_bytes > storage.size()) {
    point_to(task.cl_arg);
    task.cl_arg_free = 0;
  } else if (value_bytes != 0) {
    std::memcpy(storage.data(), task.cl_arg, value_bytes);
  }
}

void LightTask::point_to(void* block) {
  std::memcpy(storage.data(), static_cast<void*>(&block), sizeof block);
  has_block = 1;
}

void* LightTask::values() {
  if (value_bytes == 0) return nullptr;
  if (has_block == 0) point_to(std::memcpy(SpareValues::take(), storage.data(), storage.size()));
  void* block = nullptr;
  std::memcpy(static_cast<void*>(&block), storage.data(), sizeof block);
  return block;
}

constexpr detail::Kernel light_task_kernel{
    .run = run_light_task,
    .next_variant = next_variant,
    .move_arguments = [](void* from, void* to) { new (to) LightTask{std::move(light_task_in(from))}; },
    .destroy_arguments = [](void* kept) { std::destroy_at(&light_task_in(kept)); },
    .argument_bytes = sizeof(LightTask),
    .hooks = &light_task_hooks};

Submitted& fill_in(core::TaskView view) {
  LightTask& light_task = view.arguments_as<LightTask>();
  if (light_task.filled_in) return *light_task.filled_in;
  starpu_task& task = *starpu_task_create();
  task.cl = light_task.codelet;
  task.file = view.site().line() != 0 ? view.site().file_name() : nullptr;
  task.line = static_cast<int>(view.site().line());
  task.priority = view.priority();
  task.flops = view.flops();
  task.sched_ctx = 0;
  task.cl_arg = light_task.values();
  task.cl_arg_size = light_task.value_bytes;
  task.cl_arg_free = light_task.has_block;
  task.status = light_task.view ? STARPU_TASK_READY : STARPU_TASK_BLOCKED;
  for (const core::Operand& operand : view.operands()) {
    task.handles[task.nbuffers] = handle_of(*operand.datum);
    task.modes[task.nbuffers] = mode_of(task, task.nbuffers);
    ++task.nbuffers;
  }
  Job& job = job_of(task);
  job.site = view.site();
  job.view = light_task.view;
  job.is_pending = true;
  job.submissions = 1;
  return *(light_task.filled_in = std::make_unique<Submitted>(job.self));
}

starpu_task* current_task() {
  Here& now = here();
  if (now.task != nullptr || now.light_task == nullptr) return now.task;
  const core::TaskView view = now.light_task->view;
  Job& job = *guarded([&] { return fill_in(view).job.get(); });
  starpu_task& task = *job.task;
  task.status = STARPU_TASK_RUNNING;
  job.variant = first_implementation(*task.cl, DeviceKind::cpu, view.variant());
  for (int buffer = 0; buffer < task.nbuffers; ++buffer)
    task.interfaces[buffer] = starpu_data_get_interface_on_node(task.handles[buffer], STARPU_MAIN_RAM);
  return now.task = &task;
}

}  // namespace orrery::starpu

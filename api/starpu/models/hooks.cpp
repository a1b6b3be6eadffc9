#include "models/hooks.hpp"

#include "models/bound.hpp"
#include "models/profiling.hpp"
#include "models/task_model.hpp"
#include "node/task_view.hpp"
#include "runtime/base.hpp"

namespace orrery::starpu {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

std::atomic<bool> counts_per_codelet{true};

const starpu_perfmodel* declared_model(const starpu_task& task) {
  return task.cl != nullptr ? task.cl->model : nullptr;
}

/// Until the policy has the task, and while it runs, only the calling thread uses the model.
TaskModel* model_in_engine(core::TaskView view) {
  return static_cast<TaskModel*>(const_cast<detail::Model*>(view.model()));
}

}  // namespace

void start_profiling() {
  counts_per_codelet = starpu_get_env_number_default("STARPU_CODELET_PROFILING", 1) != 0;
  if (starpu_get_env_number_default("STARPU_PROFILING", 0) != 0) is_profiling = true;
  starpu_profiling_init();
}

void stop_profiling() {
  starpu_display_stats();
  is_profiling = false;
  is_recording_bound = false;
}

std::unique_ptr<const detail::Model> model_of(starpu_task& task) {
  const starpu_perfmodel* model = declared_model(task);
  if (model == nullptr || !TaskModel::adds_anything(*model)) return nullptr;
  return std::make_unique<TaskModel>(*model, task);
}

bool tasks_are_observed() { return is_profiling.load(relaxed) || is_recording_bound.load(relaxed); }

void count_run_of(starpu_codelet& codelet) {
  const int worker = here().worker;
  if (worker >= 0 && worker < STARPU_NMAXWORKERS && counts_per_codelet.load(relaxed))
    ++codelet.per_worker_stats[worker];
}

void note_submitted(starpu_task& task) {
  if (is_profiling.load(relaxed)) profile_submission(task);
  if (is_recording_bound.load(relaxed)) bound_submission(task);
}

void note_ready(starpu_task& task, core::TaskView view) {
  if (TaskModel* model = model_in_engine(view)) model->describe();
  if (is_profiling.load(relaxed)) profile_readiness(task);
  if (bound_awaits_tasks.load(relaxed)) bound_readiness(task, view);
}

void note_started(starpu_task& task, core::TaskView view) {
  if (TaskModel* model = model_in_engine(view)) model->describe_with_operands();
  if (task.cl != nullptr) count_run_of(*task.cl);
  if (is_profiling.load(relaxed)) profile_start(task);
}

}  // namespace orrery::starpu

#pragma once

#include <cstdint>
#include <memory>
#include <orrery/task.hpp>

struct starpu_codelet;
struct starpu_task;

namespace orrery::starpu {

/// At the end of starpu_init, and in starpu_shutdown once all tasks have ended.
void start_profiling();
void stop_profiling();

/// Null if the codelet has no model, or one that adds nothing.
/// The task must outlive the result's use by the engine, and the engine's
/// task must be named by the model's symbol if there is one.
std::unique_ptr<const detail::Model> model_of(starpu_task& task);

/// Whether profiling or a bound wants to see each task.
bool tasks_are_observed();
/// Adds to the calling worker's entry of `per_worker_stats`.
void count_run_of(starpu_codelet& codelet);

/// Before the engine has the task. With profiling on, it allocates `profiling_info` with `calloc`.
void note_submitted(starpu_task& task);
/// Once the prologue has run, before the policy has the task.
void note_ready(starpu_task& task, core::TaskView view);
/// On the worker, before the kernel starts and once it has ended, before any callback.
void note_started(starpu_task& task, core::TaskView view);
void note_ended(starpu_task& task);
/// Around the task's callback, if it has one.
void note_callback_started(starpu_task& task);
void note_callback_ended(starpu_task& task);

/// Explicit dependencies, as they are declared, for starpu_bound_print_dot.
void note_dependency(starpu_task& task, starpu_task& predecessor);
void note_tag_dependency(std::uint64_t tag, std::uint64_t predecessor);

}  // namespace orrery::starpu

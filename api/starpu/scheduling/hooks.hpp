// What the rest of the front end calls. All of it is nearly free while there is only the initial context,
// with a built-in policy.
#pragma once

#include <optional>
#include <string>
#include <string_view>

struct starpu_task;

namespace orrery::core {
class TaskView;
}
namespace orrery::detail {
struct Task;
}

namespace orrery::starpu {

/// The built-in policy that stands for one of StarPU's.
std::optional<std::string> orrery_policy_for(std::string_view starpu_name);

/// At the end of `starpu_init`.
void start_scheduling();
/// At shutdown, after all tasks.
void stop_scheduling();

/// At submission, for every task, once `untyped` has its codelet's kinds and parallelism: settles the
/// context, and where the task may run (`worker`, `group`, `width` and `parallelism`). If no worker of the
/// context can run it, changes nothing and returns false.
bool enter_context(starpu_task& task, detail::Task& untyped);
/// For a task that has entered another context than the initial one, while the session counts it.
void note_submitted_elsewhere();
/// Once for each task that has entered that context, at its end, while the session still counts it.
void leave_context(unsigned sched_ctx);

/// Whether the task's context has a policy of the program's.
bool meets_program_policy(const starpu_task& task);

/// On the worker, once for each run of a task.
void before_kernel(starpu_task& task);
void after_kernel(starpu_task& task);

// The tasks provide these two to the policies of programs, for a task that is ready.
starpu_task& task_of(core::TaskView view);
core::TaskView view_of(starpu_task& task);

}  // namespace orrery::starpu

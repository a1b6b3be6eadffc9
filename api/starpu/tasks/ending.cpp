#include "tasks/ending.hpp"

#include <utility>
#include <vector>

#include "models/hooks.hpp"
#include "runtime/instance.hpp"
#include "scheduling/hooks.hpp"
#include "tasks/inside.hpp"

namespace orrery::starpu {
namespace {

struct Due {
  std::shared_ptr<Job> job;
  Ending ending;
};

bool is_left_to_us(const starpu_task& task) { return task.detach != 0 && task.destroy != 0; }

void carry_out(Due& due) {
  auto& [job, ending] = due;
  starpu_task& task = *job->task;
  if (ending.tag) session().reach(ending.tag->reached);
  if (ending.callback != nullptr) {
    note_callback_started(task);
    call_back(task, ending.callback, ending.argument);
    note_callback_ended(task);
    ending.regenerates = task.regenerate != 0;
    ending.is_left_to_us = is_left_to_us(task) && !job->is_pending;
  }
  if (ending.regenerates) {
    if (submit(task, job->site, {.waits_for_room = false}) != 0)
      fail("no worker can run a task that regenerates");
  } else if (ending.is_left_to_us) {
    job->is_given_up = true;
  }
  // Of overlapping endings, the last destroys the task.
  const bool is_last = --job->endings == 0 && !job->is_pending;
  if (is_last && job->is_given_up && job->is_given_up.exchange(false)) starpu_task_destroy(&task);
  session().reach(job->ended);
  leave_context(ending.context);
}

}  // namespace

std::optional<Ending> end_unless_held(Job& job) {
  if (job.dependencies != nullptr && !Conditions::to_end(job).is_empty()) return std::nullopt;
  starpu_task& task = *job.task;
  Ending ending{.tag = finish_tag(job),
                .callback = task.callback_func != nullptr || task.cl == nullptr ? task.callback_func
                                                                                : task.cl->callback_func,
                .argument = task.callback_arg,
                .context = task.sched_ctx,
                .regenerates = task.regenerate != 0,
                .is_left_to_us = is_left_to_us(task)};
  task.status = STARPU_TASK_FINISHED;
  ++job.endings;
  job.is_pending = false;
  return ending;
}

void end(std::shared_ptr<Job> job, Ending ending) {
  // One end may bring about another at once. They take turns, or the stack would be as deep as a chain is
  // long.
  static constinit thread_local std::vector<Due>* waiting = nullptr;
  Due first{std::move(job), std::move(ending)};
  core::TaskCount& tasks = session().task_count();
  if (waiting != nullptr) {
    tasks.begin();  // The session stops counting the task when this call returns.
    return waiting->push_back(std::move(first));
  }
  std::vector<Due> later;
  waiting = &later;
  carry_out(first);
  while (!later.empty()) {
    for (Due& due : std::exchange(later, {})) {
      carry_out(due);
      tasks.end();
    }
  }
  waiting = nullptr;
}

}  // namespace orrery::starpu

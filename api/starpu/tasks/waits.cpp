// The waits for tasks.

#include "runtime/instance.hpp"
#include "tasks/job.hpp"

namespace orrery::starpu {
namespace {

constinit std::atomic<int> most_submitted{-1};
constinit std::atomic<int> least_submitted{-1};

}  // namespace

void respect_submission_limit() {
  const int most = most_submitted.load(std::memory_order_relaxed);
  if (most < 0 || session().task_count().unfinished() <= most || must_not_block()) return;
  const int least = least_submitted;
  starpu_task_wait_for_n_submitted(least >= 0 ? least : most);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_task_nsubmitted() {
  return running() != nullptr ? static_cast<int>(session().task_count().unfinished()) : 0;
}
int starpu_task_nready() { return running() != nullptr ? session().task_count().ready() : 0; }
void starpu_set_limit_max_submitted_tasks(int limit_max) { most_submitted = limit_max; }
void starpu_set_limit_min_submitted_tasks(int limit_min) { least_submitted = limit_min; }

int starpu_task_wait_for_all() {
  if (const unsigned context = starpu_sched_ctx_get_context();
      context != 0 && context < STARPU_NMAX_SCHED_CTXS)
    return starpu_task_wait_for_all_in_ctx(context);
  wait_for_tasks("starpu_task_wait_for_all");
  return 0;
}

int starpu_task_wait_for_n_submitted(unsigned n) {
  wait_for_tasks("starpu_task_wait_for_n_submitted",
                 [n] { return session().task_count().unfinished() <= n; });
  return 0;
}

int starpu_task_wait_for_no_ready() {
  wait_for_tasks("starpu_task_wait_for_no_ready", [] { return session().task_count().ready() == 0; });
  return 0;
}

int starpu_task_finished(starpu_task* task) {
  const Job& job = job_of(*task);
  return job.submissions != 0 && job.ended.count() == job.submissions ? 1 : 0;
}

int starpu_task_wait(starpu_task* task) {
  if (task == nullptr || task->detach != 0 || task->synchronous != 0) return -EINVAL;
  wait_for_end(*task);
  return 0;
}

int starpu_task_wait_array(starpu_task** tasks, unsigned nb_tasks) {
  for (starpu_task* task : std::span{tasks, nb_tasks}) {
    if (const int error = starpu_task_wait(task); error != 0) return error;
  }
  return 0;
}

// What a program's policy may ask about a task.

#include <starpu.h>

#include <bit>

#include "descriptors/codelet.hpp"
#include "tasks/job.hpp"
#include "workers/roster.hpp"

using namespace orrery::starpu;

namespace {

bool is_allowed(const starpu_task& task, unsigned worker) {
  constexpr unsigned bits = 32;
  if (task.execute_on_a_specific_worker != 0 || task.workerids_len == 0) return true;
  return worker / bits < task.workerids_len && (task.workerids[worker / bits] >> worker % bits & 1) != 0;
}

}  // namespace

unsigned long starpu_task_get_job_id(starpu_task* task) {
  return guarded([&] { return job_of(*task).id; });
}

int starpu_worker_can_execute_task(unsigned workerid, starpu_task* task, unsigned nimpl) {
  const starpu_codelet* codelet = task->cl;
  if (codelet == nullptr || nimpl >= STARPU_MAXIMPLEMENTATIONS || !is_allowed(*task, workerid)) return 0;
  const orrery::DeviceKind kind = worker_at(static_cast<int>(workerid)).kind;
  const bool can = implementation_of(*codelet, kind, static_cast<int>(nimpl)).function != nullptr &&
                   (kinds_of(*task) & orrery::detail::bit(kind)) != 0 &&
                   (codelet->can_execute == nullptr || codelet->can_execute(workerid, task, nimpl) != 0);
  return can ? 1 : 0;
}

int starpu_worker_can_execute_task_impl(unsigned workerid, starpu_task* task, unsigned* impl_mask) {
  unsigned mask = 0;
  for (unsigned variant = 0; variant < STARPU_MAXIMPLEMENTATIONS; ++variant)
    mask |= static_cast<unsigned>(starpu_worker_can_execute_task(workerid, task, variant)) << variant;
  if (impl_mask != nullptr) *impl_mask = mask;
  return mask != 0 ? 1 : 0;
}

int starpu_worker_can_execute_task_first_impl(unsigned workerid, starpu_task* task, unsigned* nimpl) {
  unsigned mask = 0;
  if (starpu_worker_can_execute_task_impl(workerid, task, &mask) == 0) return 0;
  if (nimpl != nullptr) *nimpl = std::countr_zero(mask);
  return 1;
}

unsigned starpu_worker_type_can_execute_task(starpu_worker_archtype type, const starpu_task* task) {
  const auto can_run = [task](int worker) {
    return starpu_worker_can_execute_task_impl(worker, const_cast<starpu_task*>(task), nullptr) != 0;
  };
  return guarded([&] { return std::ranges::any_of(workers_of(type), can_run); }) ? 1 : 0;
}

int starpu_push_task_end(starpu_task* task) {
  task->scheduled = 1;
  return 0;
}

// Hints.

int starpu_get_prefetch_flag() { return starpu_get_env_number_default("STARPU_PREFETCH", 1); }
int starpu_prefetch_task_input_on_node(starpu_task*, unsigned) { return 0; }
int starpu_prefetch_task_input_on_node_prio(starpu_task*, unsigned, int) { return 0; }
int starpu_prefetch_task_input_for(starpu_task*, unsigned) { return 0; }
int starpu_prefetch_task_input_for_prio(starpu_task*, unsigned, int) { return 0; }
int starpu_idle_prefetch_task_input_on_node(starpu_task*, unsigned) { return 0; }
int starpu_idle_prefetch_task_input_on_node_prio(starpu_task*, unsigned, int) { return 0; }
int starpu_idle_prefetch_task_input_for(starpu_task*, unsigned) { return 0; }
int starpu_idle_prefetch_task_input_for_prio(starpu_task*, unsigned, int) { return 0; }
void starpu_sched_ctx_list_task_counters_increment(unsigned, int) {}
void starpu_sched_ctx_list_task_counters_decrement(unsigned, int) {}
void starpu_sched_ctx_list_task_counters_reset(unsigned, int) {}
void starpu_sched_ctx_list_task_counters_increment_all_ctx_locked(starpu_task*, unsigned) {}
void starpu_sched_ctx_list_task_counters_decrement_all_ctx_locked(starpu_task*, unsigned) {}
void starpu_sched_ctx_list_task_counters_reset_all(starpu_task*, unsigned) {}
void starpu_sched_ctx_worker_shares_tasks_lists(int, int) {}
void starpu_sched_task_break(starpu_task*) {}

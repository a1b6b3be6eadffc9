#ifndef ORRERY_STARPU_SCHEDULER_H
#define ORRERY_STARPU_SCHEDULER_H

#include <starpu_data.h>
#include <starpu_sched_ctx.h>
#include <starpu_thread.h>

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_perfmodel;
struct starpu_perfmodel_arch;

/* One thread at a time is in a context's push_task or pop_task. */
struct starpu_sched_policy {
  void (*init_sched)(unsigned sched_ctx);
  void (*deinit_sched)(unsigned sched_ctx);
  int (*push_task)(struct starpu_task* task);
  double (*simulate_push_task)(struct starpu_task* task);
  void (*push_task_notify)(struct starpu_task* task, int workerid, int perf_workerid, unsigned sched_ctx);
  struct starpu_task* (*pop_task)(unsigned sched_ctx);
  struct starpu_task* (*pop_every_task)(unsigned sched_ctx);
  void (*submit_hook)(struct starpu_task* task);
  void (*pre_exec_hook)(struct starpu_task* task, unsigned sched_ctx);
  void (*post_exec_hook)(struct starpu_task* task, unsigned sched_ctx);
  void (*do_schedule)(unsigned sched_ctx);
  void (*add_workers)(unsigned sched_ctx, int* workerids, unsigned nworkers);
  void (*remove_workers)(unsigned sched_ctx, int* workerids, unsigned nworkers);
  int prefetches;
  const char* policy_name;
  const char* policy_description;
  enum starpu_worker_collection_type worker_type;
};

/* A predefined policy has a name and a description, but no methods to call. */
struct starpu_sched_policy** starpu_sched_get_predefined_policies(void);
struct starpu_sched_policy* starpu_sched_get_sched_policy(void);
struct starpu_sched_policy* starpu_sched_get_sched_policy_in_ctx(unsigned sched_ctx);

/* Giving tasks to workers. */

unsigned long starpu_task_get_job_id(struct starpu_task* task);
int starpu_worker_can_execute_task(unsigned workerid, struct starpu_task* task, unsigned nimpl);
int starpu_worker_can_execute_task_impl(unsigned workerid, struct starpu_task* task, unsigned* impl_mask);
int starpu_worker_can_execute_task_first_impl(unsigned workerid, struct starpu_task* task, unsigned* nimpl);
int starpu_push_local_task(int workerid, struct starpu_task* task, int back);
int starpu_push_task_end(struct starpu_task* task);

/* Waking them. */

void starpu_worker_get_sched_condition(int workerid, starpu_pthread_mutex_t** sched_mutex,
                                       starpu_pthread_cond_t** sched_cond);
void starpu_wake_all_blocked_workers(void);
int starpu_wake_worker(int workerid);
int starpu_wake_worker_relax(int workerid);
int starpu_wake_worker_relax_light(int workerid);
int starpu_wake_worker_no_relax(int workerid);
int starpu_wake_worker_locked(int workerid);

/* Predictions, in microseconds. */

uint32_t starpu_task_data_footprint(struct starpu_task* task);
uint32_t starpu_task_footprint(struct starpu_perfmodel* model, struct starpu_task* task,
                               struct starpu_perfmodel_arch* arch, unsigned nimpl);
double starpu_task_expected_length(struct starpu_task* task, struct starpu_perfmodel_arch* arch,
                                   unsigned nimpl);
double starpu_task_worker_expected_length(struct starpu_task* task, unsigned workerid, unsigned sched_ctx,
                                          unsigned nimpl);
double starpu_task_expected_length_average(struct starpu_task* task, unsigned sched_ctx);
double starpu_data_expected_transfer_time(starpu_data_handle_t handle, unsigned memory_node,
                                          enum starpu_data_access_mode mode);
double starpu_task_expected_data_transfer_time(unsigned memory_node, struct starpu_task* task);
double starpu_task_expected_data_transfer_time_for(struct starpu_task* task, unsigned worker);
double starpu_worker_get_relative_speedup(struct starpu_perfmodel_arch* arch);

/* Hints, which do nothing: an accelerator takes its tasks early, and starts their copies then. */

int starpu_get_prefetch_flag(void);
int starpu_prefetch_task_input_on_node(struct starpu_task* task, unsigned node);
int starpu_prefetch_task_input_on_node_prio(struct starpu_task* task, unsigned node, int prio);
int starpu_prefetch_task_input_for(struct starpu_task* task, unsigned worker);
int starpu_prefetch_task_input_for_prio(struct starpu_task* task, unsigned worker, int prio);
int starpu_idle_prefetch_task_input_on_node(struct starpu_task* task, unsigned node);
int starpu_idle_prefetch_task_input_on_node_prio(struct starpu_task* task, unsigned node, int prio);
int starpu_idle_prefetch_task_input_for(struct starpu_task* task, unsigned worker);
int starpu_idle_prefetch_task_input_for_prio(struct starpu_task* task, unsigned worker, int prio);
void starpu_sched_ctx_worker_shares_tasks_lists(int workerid, int sched_ctx);
void starpu_sched_task_break(struct starpu_task* task);

#ifdef __cplusplus
}
#endif

#endif

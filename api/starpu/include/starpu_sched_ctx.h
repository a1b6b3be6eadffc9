#ifndef ORRERY_STARPU_SCHED_CTX_H
#define ORRERY_STARPU_SCHED_CTX_H

#include <starpu_worker.h>

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_sched_policy;

/* Arguments of starpu_sched_ctx_create. */
#define STARPU_SCHED_CTX_POLICY_NAME 0x5c01
#define STARPU_SCHED_CTX_POLICY_STRUCT 0x5c02
#define STARPU_SCHED_CTX_POLICY_MIN_PRIO 0x5c03
#define STARPU_SCHED_CTX_POLICY_MAX_PRIO 0x5c04
#define STARPU_SCHED_CTX_POLICY_INIT 0x5c05
#define STARPU_SCHED_CTX_HIERARCHY_LEVEL 0x5c06
#define STARPU_SCHED_CTX_NESTED 0x5c07
#define STARPU_SCHED_CTX_AWAKE_WORKERS 0x5c08
#define STARPU_SCHED_CTX_USER_DATA 0x5c09
#define STARPU_SCHED_CTX_CUDA_NSMS 0x5c0a
#define STARPU_SCHED_CTX_SUB_CTXS 0x5c0b

/* A context's life. */

unsigned starpu_sched_ctx_create(int* workerids, int nworkers, const char* name, ...);
unsigned starpu_sched_ctx_create_inside_interval(const char* policy_name, const char* name, int min_ncpus,
                                                 int max_ncpus, int min_ngpus, int max_ngpus,
                                                 unsigned allow_overlap);
void starpu_sched_ctx_add_workers(int* workerids, unsigned nworkers, unsigned sched_ctx);
void starpu_sched_ctx_remove_workers(int* workerids, unsigned nworkers, unsigned sched_ctx);
void starpu_sched_ctx_set_inheritor(unsigned sched_ctx, unsigned inheritor);
void starpu_sched_ctx_register_close_callback(unsigned sched_ctx,
                                              void (*callback)(unsigned sched_ctx, void* args), void* args);
void starpu_sched_ctx_finished_submit(unsigned sched_ctx);
void starpu_sched_ctx_delete(unsigned sched_ctx);

/* The calling thread's context. */

void starpu_sched_ctx_set_context(unsigned* sched_ctx);
unsigned starpu_sched_ctx_get_context(void);

/* Queries. */

unsigned starpu_sched_ctx_get_nworkers(unsigned sched_ctx);
unsigned starpu_sched_ctx_get_workers_list(unsigned sched_ctx, int** workerids);
unsigned starpu_sched_ctx_get_workers_list_raw(unsigned sched_ctx, int** workerids);
struct starpu_worker_collection* starpu_sched_ctx_get_worker_collection(unsigned sched_ctx);
void starpu_sched_ctx_display_workers(unsigned sched_ctx, FILE* output);
unsigned starpu_sched_ctx_get_nshared_workers(unsigned sched_ctx, unsigned other);
unsigned starpu_sched_ctx_contains_worker(int workerid, unsigned sched_ctx);
unsigned starpu_sched_ctx_contains_type_of_worker(enum starpu_worker_archtype arch, unsigned sched_ctx);
unsigned starpu_sched_ctx_overlapping_ctxs_on_worker(int workerid);
unsigned starpu_sched_ctx_worker_get_id(unsigned sched_ctx);
int starpu_sched_ctx_get_worker_rank(unsigned sched_ctx);
unsigned starpu_sched_ctx_get_ctx_for_task(struct starpu_task* task);
unsigned starpu_sched_ctx_get_inheritor(unsigned sched_ctx);
unsigned starpu_sched_ctx_get_hierarchy_level(unsigned sched_ctx);
void* starpu_sched_ctx_get_user_data(unsigned sched_ctx);
void starpu_sched_ctx_set_user_data(unsigned sched_ctx, void* user_data);

/* A context's policy. */

struct starpu_sched_policy* starpu_sched_ctx_get_sched_policy(unsigned sched_ctx);
void (*starpu_sched_ctx_get_sched_policy_init(unsigned sched_ctx))(unsigned);
void (*starpu_sched_ctx_get_sched_policy_callback(unsigned sched_ctx))(unsigned);
unsigned starpu_sched_ctx_has_starpu_scheduler(unsigned sched_ctx, unsigned* awake_workers);
void* starpu_sched_ctx_get_policy_data(unsigned sched_ctx);
void starpu_sched_ctx_set_policy_data(unsigned sched_ctx, void* policy_data);
struct starpu_worker_collection* starpu_sched_ctx_create_worker_collection(
    unsigned sched_ctx, enum starpu_worker_collection_type type);
void starpu_sched_ctx_delete_worker_collection(unsigned sched_ctx);

/* Hints, which Orrery needs none of: it tracks by itself which contexts have work for a worker. */

void starpu_sched_ctx_list_task_counters_increment(unsigned sched_ctx, int workerid);
void starpu_sched_ctx_list_task_counters_decrement(unsigned sched_ctx, int workerid);
void starpu_sched_ctx_list_task_counters_reset(unsigned sched_ctx, int workerid);
void starpu_sched_ctx_list_task_counters_increment_all_ctx_locked(struct starpu_task* task,
                                                                  unsigned sched_ctx);
void starpu_sched_ctx_list_task_counters_decrement_all_ctx_locked(struct starpu_task* task,
                                                                  unsigned sched_ctx);
void starpu_sched_ctx_list_task_counters_reset_all(struct starpu_task* task, unsigned sched_ctx);

/* Priorities. */

int starpu_sched_get_min_priority(void);
int starpu_sched_get_max_priority(void);
int starpu_sched_set_min_priority(int min_prio);
int starpu_sched_set_max_priority(int max_prio);
int starpu_sched_ctx_get_min_priority(unsigned sched_ctx);
int starpu_sched_ctx_get_max_priority(unsigned sched_ctx);
int starpu_sched_ctx_set_min_priority(unsigned sched_ctx, int min_prio);
int starpu_sched_ctx_set_max_priority(unsigned sched_ctx, int max_prio);
int starpu_sched_ctx_min_priority_is_set(unsigned sched_ctx);
int starpu_sched_ctx_max_priority_is_set(unsigned sched_ctx);

#define STARPU_DEFAULT_PRIO 0
#define STARPU_MIN_PRIO starpu_sched_get_min_priority()
#define STARPU_MAX_PRIO starpu_sched_get_max_priority()

/* Contexts whose cores run another runtime's threads. */

void* starpu_sched_ctx_exec_parallel_code(void* (*func)(void*), void* param, unsigned sched_ctx);
void starpu_sched_ctx_get_available_cpuids(unsigned sched_ctx, int** cpuids, int* ncpuids);
void starpu_sched_ctx_bind_current_thread_to_cpuid(unsigned cpuid);
unsigned starpu_sched_ctx_worker_is_master_for_child_ctx(int workerid, unsigned sched_ctx);
unsigned starpu_sched_ctx_master_get_context(int masterid);

/* Shares of a GPU's multiprocessors, to which kernels confine themselves. */

int starpu_sched_ctx_get_nsms(unsigned sched_ctx);
int starpu_sched_ctx_get_stream_worker(unsigned sub_ctx);
void starpu_sched_ctx_get_sms_interval(int stream_workerid, int* start, int* end);

#ifdef __cplusplus
}
#endif

#endif

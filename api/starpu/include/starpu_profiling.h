/* What tasks, workers and links have done, and when. */
#ifndef ORRERY_STARPU_PROFILING_H
#define ORRERY_STARPU_PROFILING_H

#include <errno.h>
#include <starpu_util.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STARPU_PROFILING_DISABLE 0
#define STARPU_PROFILING_ENABLE 1
#define STARPU_NS_PER_S 1000000000

/* Queueing and data movement are not timed: their intervals are empty. Cycles and energy are 0. */
struct starpu_profiling_task_info {
  struct timespec submit_time;
  struct timespec push_start_time, push_end_time;
  struct timespec pop_start_time, pop_end_time;
  struct timespec acquire_data_start_time, acquire_data_end_time;
  struct timespec start_time, end_time;
  struct timespec release_data_start_time, release_data_end_time;
  struct timespec callback_start_time, callback_end_time;
  int workerid;
  uint64_t used_cycles, stall_cycles;
  double energy_consumed;
};

/* All time outside kernels and callbacks counts as sleeping. */
struct starpu_profiling_worker_info {
  struct timespec start_time, total_time;
  struct timespec executing_time, callback_time, waiting_time, sleeping_time, scheduling_time;
  struct timespec all_executing_time, all_callback_time, all_waiting_time, all_sleeping_time,
      all_scheduling_time;
  int executed_tasks;
  uint64_t used_cycles, stall_cycles;
  double energy_consumed;
  double flops;
};

struct starpu_profiling_bus_info {
  struct timespec start_time, total_time;
  long long transferred_bytes;
  int transfer_count;
};

void starpu_profiling_init(void);
/* A hint. */
void starpu_profiling_set_id(int id);
int starpu_profiling_status_set(int status);
int starpu_profiling_status_get(void);
int starpu_profiling_worker_get_info(int worker, struct starpu_profiling_worker_info* info);

int starpu_bus_get_count(void);
int starpu_bus_get_id(int from_node, int to_node);
int starpu_bus_get_src(int bus);
int starpu_bus_get_dst(int bus);
int starpu_bus_get_profiling_info(int bus, struct starpu_profiling_bus_info* info);

void starpu_profiling_worker_helper_display_summary(void);
void starpu_profiling_bus_helper_display_summary(void);
void starpu_data_display_memory_stats(void);

double starpu_timing_timespec_to_us(struct timespec* time);
double starpu_timing_timespec_delay_us(struct timespec* from, struct timespec* to);

long long orrery_starpu_nanoseconds(const struct timespec* time);
void starpu_timespec_clear(struct timespec* time);
void starpu_timespec_add(const struct timespec* one, const struct timespec* other, struct timespec* sum);
void starpu_timespec_accumulate(struct timespec* sum, const struct timespec* more);
void starpu_timespec_sub(const struct timespec* one, const struct timespec* other,
                         struct timespec* difference);
#define starpu_timespec_cmp(one, other, relation) \
  (orrery_starpu_nanoseconds(one) relation orrery_starpu_nanoseconds(other))

#ifdef __cplusplus
}
#endif

#endif

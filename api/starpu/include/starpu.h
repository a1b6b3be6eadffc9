#ifndef ORRERY_STARPU_H
#define ORRERY_STARPU_H

/* Programs count on getting these from here. */
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <starpu_bitmap.h>
#include <starpu_bound.h>
#include <starpu_clusters.h>
#include <starpu_config.h>
#include <starpu_cublas.h>
#include <starpu_cuda.h>
#include <starpu_cusparse.h>
#include <starpu_data.h>
#include <starpu_data_filters.h>
#include <starpu_data_interfaces.h>
#include <starpu_disk.h>
#include <starpu_driver.h>
#include <starpu_fxt.h>
#include <starpu_hash.h>
#include <starpu_helper.h>
#include <starpu_parallel_worker.h>
#include <starpu_perfmodel.h>
#include <starpu_profiling.h>
#include <starpu_rand.h>
#include <starpu_sched_ctx.h>
#include <starpu_scheduler.h>
#include <starpu_stdlib.h>
#include <starpu_task.h>
#include <starpu_task_bundle.h>
#include <starpu_task_dep.h>
#include <starpu_task_list.h>
#include <starpu_task_util.h>
#include <starpu_thread.h>
#include <starpu_thread_util.h>
#include <starpu_tree.h>
#include <starpu_util.h>
#include <starpu_worker.h>
#if defined(STARPU_USE_OPENCL) && !defined(__CUDACC__)
#include <starpu_opencl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_driver;
struct starpu_sched_policy;

struct starpu_conf {
  int magic;
  int will_use_mpi;

  const char* sched_policy_name;
  struct starpu_sched_policy* sched_policy;
  void (*sched_policy_init)(unsigned);
  void (*sched_policy_callback)(unsigned);

  int precedence_over_environment_variables;

  int ncpus;
  int reserve_ncpus;
  int ncuda;
  int nhip;
  int nopencl;
  int nmax_fpga;
  int nmic;
  int nmpi_ms;
  int ntcpip_ms;

  /* Positions among the hardware threads and the devices that the process may use. */
  unsigned use_explicit_workers_bindid;
  unsigned workers_bindid[STARPU_NMAXWORKERS];
  unsigned use_explicit_workers_cuda_gpuid;
  unsigned workers_cuda_gpuid[STARPU_NMAXWORKERS];
  unsigned use_explicit_workers_opencl_gpuid;
  unsigned workers_opencl_gpuid[STARPU_NMAXWORKERS];
  unsigned use_explicit_workers_hip_gpuid;
  unsigned workers_hip_gpuid[STARPU_NMAXWORKERS];
  unsigned use_explicit_workers_max_fpga_deviceid;
  unsigned workers_max_fpga_deviceid[STARPU_NMAXWORKERS];
  unsigned use_explicit_workers_mpi_ms_deviceid;
  unsigned workers_mpi_ms_deviceid[STARPU_NMAXWORKERS];

  int bus_calibrate;
  int calibrate;
  int data_locality_enforce;
  int single_combined_worker;

  int disable_asynchronous_copy;
  int disable_asynchronous_cuda_copy;
  int disable_asynchronous_hip_copy;
  int disable_asynchronous_opencl_copy;
  int disable_asynchronous_mic_copy;
  int disable_asynchronous_mpi_ms_copy;
  int disable_asynchronous_tcpip_ms_copy;
  int disable_asynchronous_max_fpga_copy;
  int enable_map;

  struct starpu_driver* not_launched_drivers;
  unsigned n_not_launched_drivers;

  uint64_t trace_buffer_size;
  int global_sched_ctx_min_priority;
  int global_sched_ctx_max_priority;
  int catch_signals;
  unsigned start_perf_counter_collection;
  unsigned driver_spinning_backoff_min;
  unsigned driver_spinning_backoff_max;
  int cuda_only_fast_alloc_other_memnodes;
};

int starpu_conf_init(struct starpu_conf* conf);
int starpu_conf_noworker(struct starpu_conf* conf);
int starpu_init(struct starpu_conf* conf);
int starpu_initialize(struct starpu_conf* conf, int* argc, char*** argv);
int starpu_is_initialized(void);
void starpu_wait_initialized(void);
void starpu_shutdown(void);

void starpu_pause(void);
void starpu_resume(void);
int starpu_is_paused(void);

#define STARPU_THREAD_ACTIVE 1
unsigned starpu_get_next_bindid(unsigned flags, unsigned* preferred, unsigned npreferred);
int starpu_bind_thread_on(int cpuid, unsigned flags, const char* name);
void starpu_bind_thread_on_cpu(int cpuid);
void starpu_bind_thread_on_main(void);
void starpu_bind_thread_on_worker(unsigned workerid);
void starpu_topology_print(FILE* output);

int starpu_asynchronous_copy_disabled(void);
int starpu_asynchronous_cuda_copy_disabled(void);
int starpu_asynchronous_opencl_copy_disabled(void);
int starpu_asynchronous_mic_copy_disabled(void);
int starpu_asynchronous_mpi_ms_copy_disabled(void);
int starpu_asynchronous_hip_copy_disabled(void);
int starpu_asynchronous_max_fpga_copy_disabled(void);
int starpu_asynchronous_tcpip_ms_copy_disabled(void);
int starpu_asynchronous_copy_disabled_for(enum starpu_node_kind kind);
int starpu_map_enabled(void);

/* These have nothing to do, as in a StarPU without such devices. */
void starpu_drivers_preinit(void);
void starpu_hipblas_init(void);
void starpu_hipblas_shutdown(void);

void starpu_display_stats(void);

/* One library serves both versions, so the macro gives that of the headers. The function gives the latest. */
void starpu_get_version(int* major, int* minor, int* release);
#define starpu_get_version(major, minor, release)                           \
  ((void)(*(major) = STARPU_MAJOR_VERSION, *(minor) = STARPU_MINOR_VERSION, \
          *(release) = STARPU_RELEASE_VERSION))

#ifdef __cplusplus
}
#endif

#include <starpu_deprecated_api.h>

#endif

#ifndef ORRERY_STARPU_TASK_H
#define ORRERY_STARPU_TASK_H

#include <errno.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include <starpu_config.h>
#include <starpu_data.h>
#include <starpu_task_bundle.h>
#include <starpu_task_dep.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For `where`. */
#define STARPU_NOWHERE 0x001ULL
#define STARPU_CPU 0x002ULL
#define STARPU_CUDA 0x004ULL
#define STARPU_OPENCL 0x008ULL
#define STARPU_HIP 0x100ULL
#define STARPU_MIC 0x010ULL
#define STARPU_MPI_MS 0x040ULL
#define STARPU_TCPIP_MS 0x080ULL
#define STARPU_MAX_FPGA 0x020ULL
#define STARPU_WORKER_TO_MASK(type) (2ULL << (type))

/* For a codelet's flags, and those of its kernels. */
#define STARPU_CODELET_SIMGRID_EXECUTE 1
#define STARPU_CODELET_SIMGRID_EXECUTE_AND_INJECT 2
#define STARPU_CODELET_NOPLANS 4
#define STARPU_CUDA_ASYNC 1
#define STARPU_HIP_ASYNC 1
#define STARPU_OPENCL_ASYNC 1

#ifndef STARPU_MAIN_RAM
#define STARPU_MAIN_RAM 0
#endif
#define STARPU_VARIABLE_NBUFFERS (-1)

#define STARPU_SPECIFIC_NODE_LOCAL (-1)
#define STARPU_SPECIFIC_NODE_CPU (-2)
#define STARPU_SPECIFIC_NODE_SLOW (-3)
#define STARPU_SPECIFIC_NODE_FAST (-4)
#define STARPU_SPECIFIC_NODE_LOCAL_OR_CPU (-5)
#define STARPU_SPECIFIC_NODE_NONE (-6)

#define STARPU_TASK_TYPE_NORMAL 0
#define STARPU_TASK_TYPE_INTERNAL 1
#define STARPU_TASK_TYPE_DATA_ACQUIRE 2

enum starpu_codelet_type { STARPU_SEQ = 0, STARPU_SPMD = 1, STARPU_FORKJOIN = 2 };

enum starpu_task_status {
  STARPU_TASK_INIT,
  STARPU_TASK_INVALID = STARPU_TASK_INIT,
  STARPU_TASK_BLOCKED,
  STARPU_TASK_READY,
  STARPU_TASK_RUNNING,
  STARPU_TASK_FINISHED,
  STARPU_TASK_BLOCKED_ON_TAG,
  STARPU_TASK_BLOCKED_ON_TASK,
  STARPU_TASK_BLOCKED_ON_DATA,
  STARPU_TASK_STOPPED
};

typedef void (*starpu_cpu_func_t)(void**, void*);
typedef starpu_cpu_func_t starpu_cuda_func_t;
typedef starpu_cpu_func_t starpu_hip_func_t;
typedef starpu_cpu_func_t starpu_opencl_func_t;
typedef starpu_cpu_func_t starpu_mic_kernel_t;
typedef starpu_cpu_func_t starpu_mpi_ms_kernel_t;
typedef starpu_mic_kernel_t (*starpu_mic_func_t)(void);
typedef starpu_mpi_ms_kernel_t (*starpu_mpi_ms_func_t)(void);

#define STARPU_MULTIPLE_CPU_IMPLEMENTATIONS ((starpu_cpu_func_t)(-1))
#define STARPU_MULTIPLE_CUDA_IMPLEMENTATIONS STARPU_MULTIPLE_CPU_IMPLEMENTATIONS
#define STARPU_MULTIPLE_HIP_IMPLEMENTATIONS STARPU_MULTIPLE_CPU_IMPLEMENTATIONS
#define STARPU_MULTIPLE_OPENCL_IMPLEMENTATIONS STARPU_MULTIPLE_CPU_IMPLEMENTATIONS

struct starpu_perfmodel;
struct starpu_profiling_task_info;

struct starpu_codelet {
  uint32_t where;
  int (*can_execute)(unsigned workerid, struct starpu_task* task, unsigned nimpl);
  enum starpu_codelet_type type;
  int max_parallelism;

  starpu_cpu_func_t cpu_func;
  starpu_cuda_func_t cuda_func;
  starpu_opencl_func_t opencl_func;
  starpu_cpu_func_t cpu_funcs[STARPU_MAXIMPLEMENTATIONS];
  starpu_cuda_func_t cuda_funcs[STARPU_MAXIMPLEMENTATIONS];
  char cuda_flags[STARPU_MAXIMPLEMENTATIONS];
  starpu_hip_func_t hip_funcs[STARPU_MAXIMPLEMENTATIONS];
  char hip_flags[STARPU_MAXIMPLEMENTATIONS];
  starpu_opencl_func_t opencl_funcs[STARPU_MAXIMPLEMENTATIONS];
  char opencl_flags[STARPU_MAXIMPLEMENTATIONS];
  starpu_mic_func_t mic_funcs[STARPU_MAXIMPLEMENTATIONS];
  starpu_mpi_ms_func_t mpi_ms_funcs[STARPU_MAXIMPLEMENTATIONS];
  const char* cpu_funcs_name[STARPU_MAXIMPLEMENTATIONS];

  int nbuffers;
  enum starpu_data_access_mode modes[STARPU_NMAXBUFS];
  enum starpu_data_access_mode* dyn_modes;
  unsigned specific_nodes;
  int nodes[STARPU_NMAXBUFS];
  int* dyn_nodes;

  struct starpu_perfmodel* model;
  struct starpu_perfmodel* energy_model;
  /* Keeps the counters, which workers write, out of the cache line that each submission reads. */
  unsigned : 32, : 32, : 32, : 32, : 32, : 32, : 32, : 32, : 32, : 32, : 32, : 32, : 32, : 32;
  unsigned long per_worker_stats[STARPU_NMAXWORKERS];
  const char* name;
  unsigned color;
  void (*callback_func)(void*);
  int flags;
  int checked;
};

/* It has no kernel and no data. */
extern struct starpu_codelet starpu_codelet_nop;

struct starpu_data_descr {
  starpu_data_handle_t handle;
  enum starpu_data_access_mode mode;
};

struct starpu_task {
  const char* name;
  const char* file;
  int line;
  struct starpu_codelet* cl;
  int32_t where;

  int nbuffers;
  starpu_data_handle_t* dyn_handles;
  void** dyn_interfaces;
  enum starpu_data_access_mode* dyn_modes;
  starpu_data_handle_t handles[STARPU_NMAXBUFS];
  void* interfaces[STARPU_NMAXBUFS + 1]; /* A null one follows the last. */
  enum starpu_data_access_mode modes[STARPU_NMAXBUFS];
  unsigned char* handles_sequential_consistency;

  void* cl_arg;
  size_t cl_arg_size;
  void* cl_ret;
  size_t cl_ret_size;

  void (*epilogue_callback_func)(void*);
  void* epilogue_callback_arg;
  void (*callback_func)(void*);
  void* callback_arg;
  void (*prologue_callback_func)(void*);
  void* prologue_callback_arg;
  void (*prologue_callback_pop_func)(void*);
  void* prologue_callback_pop_arg;

  starpu_tag_t tag_id;

  unsigned cl_arg_free : 1;
  unsigned cl_ret_free : 1;
  unsigned callback_arg_free : 1;
  unsigned epilogue_callback_arg_free : 1;
  unsigned prologue_callback_arg_free : 1;
  unsigned prologue_callback_pop_arg_free : 1;
  unsigned use_tag : 1;
  unsigned sequential_consistency : 1;
  unsigned synchronous : 1;
  unsigned execute_on_a_specific_worker : 1;
  unsigned detach : 1;
  unsigned destroy : 1;
  unsigned regenerate : 1;
  unsigned no_submitorder : 1;
  unsigned char scheduled;
  unsigned char prefetched;

  unsigned workerid;
  unsigned workerorder;
  uint32_t* workerids;
  unsigned workerids_len;
  int priority;

  enum starpu_task_status status;
  int magic;
  unsigned type;
  unsigned color;
  unsigned sched_ctx;
  int hypervisor_tag;
  unsigned possibly_parallel;
  starpu_task_bundle_t bundle;
  struct starpu_profiling_task_info* profiling_info;
  double flops;
  double predicted;
  double predicted_transfer;
  double predicted_start;

  struct starpu_task* prev;
  struct starpu_task* next;
  void* starpu_private;
  void* sched_data;

  /* The older form of `handles` and `modes`. */
  struct starpu_data_descr buffers[STARPU_NMAXBUFS];
};

#define STARPU_TASK_INITIALIZER         \
  {.where = -1,                         \
   .sequential_consistency = 1,         \
   .detach = 1,                         \
   .magic = 42,                         \
   .sched_ctx = STARPU_NMAX_SCHED_CTXS, \
   .predicted = NAN,                    \
   .predicted_transfer = NAN,           \
   .predicted_start = NAN}

/* The dynamic array if there is one, and else the fixed one. */
#define ORRERY_STARPU_ARRAY(owner, name) ((owner)->dyn_##name ? (owner)->dyn_##name : (owner)->name)
#define ORRERY_STARPU_MODES(task)                                                   \
  ((task)->dyn_modes || (task)->cl->nbuffers < 0 ? ORRERY_STARPU_ARRAY(task, modes) \
                                                 : ORRERY_STARPU_ARRAY((task)->cl, modes))

#define STARPU_CODELET_GET_MODE(codelet, i) (ORRERY_STARPU_ARRAY(codelet, modes)[i])
#define STARPU_CODELET_GET_NODE(codelet, i) (ORRERY_STARPU_ARRAY(codelet, nodes)[i])
#define STARPU_CODELET_SET_MODE(codelet, mode, i) ((void)(STARPU_CODELET_GET_MODE(codelet, i) = (mode)))
#define STARPU_CODELET_SET_NODE(codelet, node, i) ((void)(STARPU_CODELET_GET_NODE(codelet, i) = (node)))
#define STARPU_TASK_GET_NBUFFERS(task) \
  ((unsigned)((task)->cl->nbuffers < 0 ? (task)->nbuffers : (task)->cl->nbuffers))
#define STARPU_TASK_GET_HANDLES(task) ORRERY_STARPU_ARRAY(task, handles)
#define STARPU_TASK_GET_HANDLE(task, i) (STARPU_TASK_GET_HANDLES(task)[i])
#define STARPU_TASK_GET_MODE(task, i) (ORRERY_STARPU_MODES(task)[i])
#define STARPU_TASK_SET_HANDLE(task, handle, i) ((void)(STARPU_TASK_GET_HANDLE(task, i) = (handle)))
#define STARPU_TASK_SET_MODE(task, mode, i) ((void)(STARPU_TASK_GET_MODE(task, i) = (mode)))

void starpu_codelet_init(struct starpu_codelet* cl);
void starpu_codelet_display_stats(struct starpu_codelet* cl);

/* A task's life. */
void starpu_task_init(struct starpu_task* task);
void starpu_task_clean(struct starpu_task* task);
struct starpu_task* starpu_task_create(void);
struct starpu_task* starpu_task_create_sync(starpu_data_handle_t handle, enum starpu_data_access_mode mode);
struct starpu_task* starpu_task_dup(struct starpu_task* task);
void starpu_task_destroy(struct starpu_task* task);
void starpu_task_set_destroy(struct starpu_task* task);

int starpu_task_submit(struct starpu_task* task);
int starpu_task_submit_line(struct starpu_task* task, const char* file, int line);
int starpu_task_submit_nodeps(struct starpu_task* task);
int starpu_task_submit_to_ctx(struct starpu_task* task, unsigned sched_ctx_id);
void starpu_create_sync_task(starpu_tag_t sync_tag, unsigned ndeps, starpu_tag_t* deps,
                             void (*callback)(void*), void* callback_arg);
void starpu_create_callback_task(void (*callback)(void*), void* callback_arg);
/* So that messages can name the line. */
#define starpu_task_submit(task) starpu_task_submit_line((task), __FILE__, __LINE__)

/* Waiting. */
int starpu_task_finished(struct starpu_task* task);
int starpu_task_wait(struct starpu_task* task);
int starpu_task_wait_array(struct starpu_task** tasks, unsigned nb_tasks);
int starpu_task_wait_for_all(void);
int starpu_task_wait_for_n_submitted(unsigned n);
int starpu_task_wait_for_all_in_ctx(unsigned sched_ctx_id);
int starpu_task_wait_for_n_submitted_in_ctx(unsigned sched_ctx_id, unsigned n);
int starpu_task_wait_for_no_ready(void);
int starpu_task_nready(void);
int starpu_task_nsubmitted(void);
void starpu_set_limit_max_submitted_tasks(int limit_max);
void starpu_set_limit_min_submitted_tasks(int limit_min);

/* Questions. */
struct starpu_task* starpu_task_get_current(void);
int starpu_task_get_current_data_node(unsigned i);
const char* starpu_task_get_model_name(struct starpu_task* task);
const char* starpu_task_get_name(struct starpu_task* task);
char* starpu_task_status_get_as_string(enum starpu_task_status status);

unsigned starpu_task_get_implementation(struct starpu_task* task);
void starpu_task_set_implementation(struct starpu_task* task, unsigned impl);

/* Hints. */
void starpu_iteration_push(unsigned long iteration);
void starpu_iteration_pop(void);
void starpu_do_schedule(void);

#ifdef __cplusplus
}
#endif

#endif

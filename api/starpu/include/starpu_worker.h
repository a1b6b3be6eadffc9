#ifndef ORRERY_STARPU_WORKER_H
#define ORRERY_STARPU_WORKER_H

#include <starpu_config.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef STARPU_HAVE_HWLOC
#include <hwloc.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_task;
struct starpu_tree;

/* Orrery has CPU, CUDA and OpenCL workers. The other kinds always count zero. */
enum starpu_worker_archtype {
  STARPU_CPU_WORKER = 0,
  STARPU_CUDA_WORKER = 1,
  STARPU_OPENCL_WORKER = 2,
  STARPU_MIC_WORKER,
  STARPU_MAX_FPGA_WORKER,
  STARPU_MPI_MS_WORKER,
  STARPU_TCPIP_MS_WORKER,
  STARPU_HIP_WORKER,
  STARPU_NARCH,
  STARPU_ANY_WORKER = 255
};
#define STARPU_UNKNOWN_WORKER ((enum starpu_worker_archtype)254)

#if STARPU_MINOR_VERSION >= 4
typedef const char* orrery_starpu_name;
#else
typedef char* orrery_starpu_name;
#endif

enum starpu_node_kind {
  STARPU_UNUSED,
  STARPU_CPU_RAM,
  STARPU_CUDA_RAM,
  STARPU_OPENCL_RAM,
  STARPU_MAX_FPGA_RAM,
  STARPU_DISK_RAM,
  STARPU_MPI_MS_RAM,
  STARPU_TCPIP_MS_RAM,
  STARPU_HIP_RAM,
  STARPU_MAX_RAM = STARPU_HIP_RAM,
  STARPU_NRAM,
  STARPU_MIC_RAM = STARPU_NRAM
};

/* Counts and kinds. */

unsigned starpu_worker_get_count(void);
unsigned starpu_cpu_worker_get_count(void);
unsigned starpu_cuda_worker_get_count(void);
unsigned starpu_opencl_worker_get_count(void);
unsigned starpu_hip_worker_get_count(void);
unsigned starpu_mic_worker_get_count(void);
unsigned starpu_mic_device_get_count(void);
unsigned starpu_mpi_ms_worker_get_count(void);
unsigned starpu_tcpip_ms_worker_get_count(void);
int starpu_worker_get_count_by_type(enum starpu_worker_archtype type);
unsigned starpu_worker_get_ids_by_type(enum starpu_worker_archtype type, int* workerids, unsigned maxsize);
int starpu_worker_get_by_type(enum starpu_worker_archtype type, int num);
int starpu_worker_get_by_devid(enum starpu_worker_archtype type, int devid);
int starpu_worker_get_devids(enum starpu_worker_archtype type, int* devids, int num);
int starpu_worker_get_stream_workerids(unsigned devid, int* workerids, enum starpu_worker_archtype type);
unsigned starpu_worker_archtype_is_valid(enum starpu_worker_archtype type);
enum starpu_worker_archtype starpu_arch_mask_to_worker_archtype(unsigned mask);
orrery_starpu_name starpu_worker_get_type_as_string(enum starpu_worker_archtype type);
enum starpu_worker_archtype starpu_worker_get_type_from_string(const char* name);
unsigned starpu_worker_type_can_execute_task(enum starpu_worker_archtype type,
                                             const struct starpu_task* task);
void starpu_worker_wait_for_initialisation(void);
const char* starpu_worker_get_type_as_env_var(enum starpu_worker_archtype type);
void starpu_worker_display_names(FILE* output, enum starpu_worker_archtype type);
void starpu_worker_display_count(FILE* output, enum starpu_worker_archtype type);
void starpu_worker_display_all(FILE* output);

/* One worker. */

int starpu_worker_get_id(void);
unsigned starpu_worker_get_id_check(void);
enum starpu_worker_archtype starpu_worker_get_type(int id);
void starpu_worker_get_name(int id, char* dst, size_t maxlen);
int starpu_worker_get_devid(int id);
int starpu_worker_get_devnum(int id);
int starpu_worker_get_subworkerid(int id);
unsigned starpu_worker_get_sched_ctx_list(int worker, unsigned** sched_ctx);
unsigned starpu_worker_get_sched_ctx_id_stream(unsigned stream_workerid);
unsigned starpu_worker_is_slave_somewhere(int workerid);

/* Binding. A bind id is the logical index of a hardware thread within the process's CPU mask. */

int starpu_worker_get_bindid(int workerid);
int starpu_bindid_get_workerids(int bindid, int** workerids);
struct starpu_tree* starpu_workers_get_tree(void);
int starpu_get_pu_os_index(unsigned logical_index);
int starpu_cpu_os_index(int cpuid);
void starpu_display_bindings(void);
#ifdef STARPU_HAVE_HWLOC
hwloc_topology_t starpu_get_hwloc_topology(void);
hwloc_cpuset_t starpu_worker_get_hwloc_cpuset(int workerid);
hwloc_obj_t starpu_worker_get_hwloc_obj(int workerid);
#endif

/* Memory nodes: the host is node 0 however many NUMA domains it has, then come accelerators, then disks. */

unsigned starpu_memory_nodes_get_count(void);
unsigned starpu_memory_nodes_get_count_by_kind(enum starpu_node_kind kind);
unsigned starpu_memory_node_get_ids_by_type(enum starpu_node_kind kind, unsigned* nodes, unsigned maxsize);
unsigned starpu_memory_nodes_get_numa_count(void);
int starpu_memory_nodes_numa_id_to_devid(int osid);
int starpu_memory_nodes_numa_devid_to_id(unsigned id);
int starpu_memory_node_get_name(unsigned node, char* name, size_t size);
int starpu_memory_node_get_devid(unsigned node);
enum starpu_node_kind starpu_node_get_kind(unsigned node);
unsigned starpu_worker_get_memory_node(unsigned workerid);
unsigned starpu_worker_get_local_memory_node(void);
enum starpu_node_kind starpu_worker_get_memory_node_kind(enum starpu_worker_archtype type);
enum starpu_worker_archtype starpu_memory_node_get_worker_archtype(enum starpu_node_kind kind);

/* Parallel tasks. */

unsigned starpu_combined_worker_get_count(void);
unsigned starpu_worker_is_combined_worker(int id);
int starpu_combined_worker_get_id(void);
int starpu_combined_worker_get_size(void);
int starpu_combined_worker_get_rank(void);
int starpu_combined_worker_assign_workerid(int nworkers, int workerid_array[]);
int starpu_combined_worker_get_description(int workerid, int* worker_size, int** combined_workerid);
int starpu_combined_worker_can_execute_task(unsigned workerid, struct starpu_task* task, unsigned nimpl);

/* The lock that each worker holds around a policy's pop_task. */

void starpu_worker_lock(int workerid);
int starpu_worker_trylock(int workerid);
void starpu_worker_unlock(int workerid);
void starpu_worker_lock_self(void);
void starpu_worker_unlock_self(void);
void starpu_worker_relax_on(void);
void starpu_worker_relax_off(void);
int starpu_worker_get_relax_state(void);
int starpu_worker_sched_op_pending(void);

/* Collections. */

enum starpu_worker_collection_type { STARPU_WORKER_TREE, STARPU_WORKER_LIST };

struct starpu_sched_ctx_iterator {
  int cursor;
  void* value;
  void* possible_value;
  char visited[STARPU_NMAXWORKERS];
  int possibly_parallel;
};

struct starpu_worker_collection {
  int* workerids;
  void* collection_private;
  unsigned nworkers;
  char present[STARPU_NMAXWORKERS];
  char is_unblocked[STARPU_NMAXWORKERS];
  char is_master[STARPU_NMAXWORKERS];
  enum starpu_worker_collection_type type;
  unsigned (*has_next)(struct starpu_worker_collection* workers, struct starpu_sched_ctx_iterator* it);
  int (*get_next)(struct starpu_worker_collection* workers, struct starpu_sched_ctx_iterator* it);
  int (*add)(struct starpu_worker_collection* workers, int worker);
  int (*remove)(struct starpu_worker_collection* workers, int worker);
  void (*init)(struct starpu_worker_collection* workers);
  void (*deinit)(struct starpu_worker_collection* workers);
  void (*init_iterator)(struct starpu_worker_collection* workers, struct starpu_sched_ctx_iterator* it);
  void (*init_iterator_for_parallel_tasks)(struct starpu_worker_collection* workers,
                                           struct starpu_sched_ctx_iterator* it, struct starpu_task* task);
};

extern struct starpu_worker_collection starpu_worker_list;
extern struct starpu_worker_collection starpu_worker_tree;

#ifdef __cplusplus
}
#endif

#endif

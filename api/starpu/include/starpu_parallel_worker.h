#ifndef ORRERY_STARPU_PARALLEL_WORKER_H
#define ORRERY_STARPU_PARALLEL_WORKER_H

#include <hwloc.h>
#include <starpu_clusters.h> /* NOLINT(misc-header-include-cycle): either may come first. */

#ifdef __cplusplus
extern "C" {
#endif

/* Arguments of starpu_parallel_worker_init. */
#define STARPU_PARALLEL_WORKER_MIN_NB 0x5d01
#define STARPU_PARALLEL_WORKER_MAX_NB 0x5d02
#define STARPU_PARALLEL_WORKER_NB 0x5d03
#define STARPU_PARALLEL_WORKER_PREFERE_MIN 0x5d04
#define STARPU_PARALLEL_WORKER_KEEP_HOMOGENEOUS 0x5d05
#define STARPU_PARALLEL_WORKER_POLICY_NAME 0x5d06
#define STARPU_PARALLEL_WORKER_POLICY_STRUCT 0x5d07
#define STARPU_PARALLEL_WORKER_CREATE_FUNC 0x5d08
#define STARPU_PARALLEL_WORKER_CREATE_FUNC_ARG 0x5d09
#define STARPU_PARALLEL_WORKER_TYPE 0x5d0a
#define STARPU_PARALLEL_WORKER_AWAKE_WORKERS 0x5d0b
#define STARPU_PARALLEL_WORKER_PARTITION_ONE 0x5d0c
#define STARPU_PARALLEL_WORKER_NEW 0x5d0d
#define STARPU_PARALLEL_WORKER_NCORES 0x5d0e

enum starpu_parallel_worker_types {
  STARPU_PARALLEL_WORKER_OPENMP,
  STARPU_PARALLEL_WORKER_INTEL_OPENMP_MKL,
  STARPU_PARALLEL_WORKER_GNU_OPENMP_MKL
};

struct starpu_parallel_worker_config;

struct starpu_parallel_worker_config* starpu_parallel_worker_init(hwloc_obj_type_t level, ...);
int starpu_parallel_worker_print(struct starpu_parallel_worker_config* config);
int starpu_parallel_worker_shutdown(struct starpu_parallel_worker_config* config);

/* These act on the OpenMP runtime and the MKL that the program has loaded, if any. */
void starpu_parallel_worker_openmp_prologue(void* unused);
void starpu_parallel_worker_gnu_openmp_mkl_prologue(void* unused);
#define starpu_parallel_worker_intel_openmp_mkl_prologue starpu_parallel_worker_openmp_prologue

#ifdef __cplusplus
}
#endif

#endif

#ifndef ORRERY_STARPU_CLUSTERS_H
#define ORRERY_STARPU_CLUSTERS_H

#include <hwloc.h>
#include <starpu_parallel_worker.h> /* NOLINT(misc-header-include-cycle): either may come first. */

#ifdef __cplusplus
extern "C" {
#endif

/* Version 1.3's names for parallel workers. */

#define STARPU_CLUSTER_MIN_NB STARPU_PARALLEL_WORKER_MIN_NB
#define STARPU_CLUSTER_MAX_NB STARPU_PARALLEL_WORKER_MAX_NB
#define STARPU_CLUSTER_NB STARPU_PARALLEL_WORKER_NB
#define STARPU_CLUSTER_PREFERE_MIN STARPU_PARALLEL_WORKER_PREFERE_MIN
#define STARPU_CLUSTER_KEEP_HOMOGENEOUS STARPU_PARALLEL_WORKER_KEEP_HOMOGENEOUS
#define STARPU_CLUSTER_POLICY_NAME STARPU_PARALLEL_WORKER_POLICY_NAME
#define STARPU_CLUSTER_POLICY_STRUCT STARPU_PARALLEL_WORKER_POLICY_STRUCT
#define STARPU_CLUSTER_CREATE_FUNC STARPU_PARALLEL_WORKER_CREATE_FUNC
#define STARPU_CLUSTER_CREATE_FUNC_ARG STARPU_PARALLEL_WORKER_CREATE_FUNC_ARG
#define STARPU_CLUSTER_TYPE STARPU_PARALLEL_WORKER_TYPE
#define STARPU_CLUSTER_AWAKE_WORKERS STARPU_PARALLEL_WORKER_AWAKE_WORKERS
#define STARPU_CLUSTER_PARTITION_ONE STARPU_PARALLEL_WORKER_PARTITION_ONE
#define STARPU_CLUSTER_NEW STARPU_PARALLEL_WORKER_NEW
#define STARPU_CLUSTER_NCORES STARPU_PARALLEL_WORKER_NCORES
#define STARPU_CLUSTER_OPENMP STARPU_PARALLEL_WORKER_OPENMP
#define STARPU_CLUSTER_INTEL_OPENMP_MKL STARPU_PARALLEL_WORKER_INTEL_OPENMP_MKL
#define STARPU_CLUSTER_GNU_OPENMP_MKL STARPU_PARALLEL_WORKER_GNU_OPENMP_MKL
#define starpu_cluster_types starpu_parallel_worker_types
#define starpu_openmp_prologue starpu_parallel_worker_openmp_prologue
#define starpu_intel_openmp_mkl_prologue starpu_parallel_worker_openmp_prologue
#define starpu_gnu_openmp_mkl_prologue starpu_parallel_worker_gnu_openmp_mkl_prologue

struct starpu_cluster_machine;

/* The function has the name of the type. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
struct starpu_cluster_machine* starpu_cluster_machine(hwloc_obj_type_t level, ...);
#pragma GCC diagnostic pop
int starpu_cluster_print(struct starpu_cluster_machine* clusters);
int starpu_uncluster_machine(struct starpu_cluster_machine* clusters);

#ifdef __cplusplus
}
#endif

#endif

#ifndef ORRERY_STARPU_HETEROPRIO_H
#define ORRERY_STARPU_HETEROPRIO_H

#include <starpu.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STARPU_HETEROPRIO_MAX_PRIO 100
#define STARPU_HETEROPRIO_MAX_PREFETCH 2

/* Version 1.3 has its own names for the kinds of worker. */
#define starpu_heteroprio_types starpu_worker_archtype
#define STARPU_CPU_IDX STARPU_CPU_WORKER
#define STARPU_CUDA_IDX STARPU_CUDA_WORKER
#define STARPU_OPENCL_IDX STARPU_OPENCL_WORKER
#define STARPU_MIC_IDX STARPU_MIC_WORKER
#define STARPU_MPI_MS_IDX STARPU_MPI_MS_WORKER
#define STARPU_NB_TYPES STARPU_NARCH

/* Until a context is given buckets, Orrery sorts its tasks by their predicted speed-up. */
void starpu_heteroprio_set_nb_prios(unsigned sched_ctx, enum starpu_worker_archtype arch, unsigned max_prio);
void starpu_heteroprio_set_mapping(unsigned sched_ctx, enum starpu_worker_archtype arch, unsigned source_prio,
                                   unsigned bucket);
void starpu_heteroprio_set_faster_arch(unsigned sched_ctx, enum starpu_worker_archtype arch, unsigned bucket);
void starpu_heteroprio_set_arch_slow_factor(unsigned sched_ctx, enum starpu_worker_archtype arch,
                                            unsigned bucket, float slow_factor);

#ifdef __cplusplus
}
#endif

#endif

#ifndef ORRERY_BENCH_STARPU_WORK_H
#define ORRERY_BENCH_STARPU_WORK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the CPU workers. */
int work_start(int* argc, char*** argv, int with_mpi);
void work_stop(void);

/* These register their data, and return the seconds from the first submission to the end of the last task. */
double work_chain(uint64_t* counter, int length);
/* Each four numbers of `points` are the cells of one task: three to read and one to write. With MPI it is
 * collective, and the ranks own the cells in turn. */
double work_stencil(uint64_t* cells, size_t stride, int cell_count, const int* points, int point_count,
                    int work);
/* Collective. Returns a negative time if the factor is wrong, and 0 on all ranks but the first. */
double work_cholesky(int tiles, int tile);

/* The caller's. */
uint64_t work_point(uint64_t left, uint64_t middle, uint64_t right, int work);

#ifdef __cplusplus
}
#endif

#endif

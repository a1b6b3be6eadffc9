/* The load balancer of StarPU-MPI, which moves data from busy ranks to their neighbours. */
#ifndef ORRERY_STARPU_MPI_LB_H
#define ORRERY_STARPU_MPI_LB_H

#include <starpu.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each function allocates its array with malloc, unless the count is 0, and the balancer frees it. */
struct starpu_mpi_lb_conf {
  /* The ranks to which this one may give data. */
  void (*get_neighbors)(int** ranks, int* count);
  /* Handles of this rank that are to move together to that neighbour, or none. */
  void (*get_data_unit_to_migrate)(starpu_data_handle_t** handles, int* count, int neighbor);
};

/* Both are collective. Between them, all ranks must insert the same number of tasks. */
void starpu_mpi_lb_init(const char* policy_name, struct starpu_mpi_lb_conf* conf);
/* Returns the data that has moved to its first owners. */
void starpu_mpi_lb_shutdown(void);

#ifdef __cplusplus
}
#endif

#endif

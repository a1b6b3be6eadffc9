/* A lower bound on the time of the recorded tasks: their work, shared out as well as can be. */
#ifndef ORRERY_STARPU_BOUND_H
#define ORRERY_STARPU_BOUND_H

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Dependencies appear in starpu_bound_print_dot only, and priorities play no part. */
void starpu_bound_start(int dependencies, int priorities);
void starpu_bound_stop(void);

void starpu_bound_compute(double* milliseconds, double* integer_milliseconds, int integer);
void starpu_bound_print(FILE* output, int integer);
void starpu_bound_print_dot(FILE* output);
void starpu_bound_print_lp(FILE* output);
void starpu_bound_print_mps(FILE* output);

#ifdef __cplusplus
}
#endif

#endif

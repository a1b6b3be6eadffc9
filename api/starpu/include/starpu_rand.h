/* The C library's 48-bit random numbers under StarPU's names. */
#ifndef ORRERY_STARPU_RAND_H
#define ORRERY_STARPU_RAND_H

#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* STARPU_RAND_SEED if it is set, or else `seed`. */
long orrery_starpu_seed(long seed);

typedef struct drand48_data starpu_drand48_data;

#define starpu_seed(seed) orrery_starpu_seed((long)(seed))
#define starpu_srand48(seed) srand48(starpu_seed(seed))
#define starpu_srand48_r(seed, state) srand48_r(starpu_seed(seed), state)
#define starpu_drand48 drand48
#define starpu_drand48_r drand48_r
#define starpu_erand48 erand48
#define starpu_erand48_r erand48_r
#define starpu_lrand48 lrand48
#define starpu_lrand48_r lrand48_r

#ifdef __cplusplus
}
#endif

#endif

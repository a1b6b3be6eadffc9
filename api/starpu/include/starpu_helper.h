/* Environment variables, the clock, and calls on each worker. */
#ifndef ORRERY_STARPU_HELPER_H
#define ORRERY_STARPU_HELPER_H

#include <starpu_config.h>
#include <starpu_data.h>
#include <starpu_util.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STARPU_MIN(x, y) ((y) > (x) ? (x) : (y))
#define STARPU_MAX(x, y) ((y) > (x) ? (y) : (x))
#define STARPU_POISON_PTR ((void*)(uintptr_t)0xDEADBEEFU)

char* starpu_getenv(const char* name);
/* -1 if the variable is not set. */
int starpu_get_env_number(const char* name);
int starpu_get_env_number_default(const char* name, int otherwise);
float starpu_get_env_float_default(const char* name, float otherwise);
int starpu_get_env_size_default(const char* name, int otherwise);
int starpu_get_env_string_var_default(const char* name, const char* choices[], int otherwise);
#define starpu_getenv_number starpu_get_env_number
#define starpu_getenv_number_default starpu_get_env_number_default
#define starpu_getenv_float_default starpu_get_env_float_default
#define starpu_getenv_size_default starpu_get_env_size_default
#define starpu_getenv_string_var_default starpu_get_env_string_var_default

double starpu_timing_now(void);
void starpu_sleep(float seconds);
void starpu_usleep(float microseconds);

void starpu_execute_on_each_worker(void (*function)(void*), void* argument, uint32_t where);
void starpu_execute_on_each_worker_ex(void (*function)(void*), void* argument, uint32_t where,
                                      const char* name);
void starpu_execute_on_specific_workers(void (*function)(void*), void* argument, unsigned count,
                                        unsigned* workers, const char* name);

#ifdef __cplusplus
}
#endif

#endif

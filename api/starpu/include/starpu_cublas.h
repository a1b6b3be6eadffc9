#ifndef ORRERY_STARPU_CUBLAS_H
#define ORRERY_STARPU_CUBLAS_H

#ifdef __cplusplus
extern "C" {
#endif

void starpu_cublas_init(void);
void starpu_cublas_set_stream(void);
void starpu_cublas_shutdown(void);

#ifdef __cplusplus
}
#endif

#endif

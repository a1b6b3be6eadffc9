#ifndef ORRERY_STARPU_CUBLASLT_H
#define ORRERY_STARPU_CUBLASLT_H

#include <starpu_config.h>

#if defined(STARPU_USE_CUDA) && !defined(STARPU_DONT_INCLUDE_CUDA_HEADERS)
#include <cublasLt.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

void starpu_cublasLt_init(void);
void starpu_cublasLt_shutdown(void);

#if defined(STARPU_USE_CUDA) && !defined(STARPU_DONT_INCLUDE_CUDA_HEADERS)
cublasLtHandle_t starpu_cublasLt_get_local_handle(void);
#endif

#ifdef __cplusplus
}
#endif

#endif

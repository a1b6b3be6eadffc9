#ifndef ORRERY_STARPU_CUBLAS_V2_H
#define ORRERY_STARPU_CUBLAS_V2_H

#include <starpu_config.h>

#if defined(STARPU_USE_CUDA) && !defined(STARPU_DONT_INCLUDE_CUDA_HEADERS)

/* StarPU programs include cublas.h first and then use the second API, which newer toolkits refuse by this
 * macro. */
#pragma push_macro("CUBLAS_H_")
#undef CUBLAS_H_
#include <cublas_v2.h>
#pragma pop_macro("CUBLAS_H_")

#ifdef __cplusplus
extern "C" {
#endif

cublasHandle_t starpu_cublas_get_local_handle(void);

#ifdef __cplusplus
}
#endif

#endif
#endif

#ifndef ORRERY_STARPU_CUSPARSE_H
#define ORRERY_STARPU_CUSPARSE_H

#include <starpu_config.h>

#if defined(STARPU_USE_CUDA) && !defined(STARPU_DONT_INCLUDE_CUDA_HEADERS)
/* In C, it warns about its own declarations. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cusparse.h>
#pragma GCC diagnostic pop
#endif

#ifdef __cplusplus
extern "C" {
#endif

void starpu_cusparse_init(void);
void starpu_cusparse_shutdown(void);

#if defined(STARPU_USE_CUDA) && !defined(STARPU_DONT_INCLUDE_CUDA_HEADERS)
cusparseHandle_t starpu_cusparse_get_local_handle(void);
#endif

#ifdef __cplusplus
}
#endif

#endif

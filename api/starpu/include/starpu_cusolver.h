#ifndef ORRERY_STARPU_CUSOLVER_H
#define ORRERY_STARPU_CUSOLVER_H

#include <starpu_config.h>

#if defined(STARPU_USE_CUDA) && !defined(STARPU_DONT_INCLUDE_CUDA_HEADERS)
#include <cusolverDn.h>
#include <cusolverRf.h>
#include <cusolverSp.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

void starpu_cusolver_init(void);
void starpu_cusolver_shutdown(void);

#if defined(STARPU_USE_CUDA) && !defined(STARPU_DONT_INCLUDE_CUDA_HEADERS)
cusolverDnHandle_t starpu_cusolverDn_get_local_handle(void);
cusolverSpHandle_t starpu_cusolverSp_get_local_handle(void);
cusolverRfHandle_t starpu_cusolverRf_get_local_handle(void);

void starpu_cusolver_report_error(const char* function, const char* file, int line, cusolverStatus_t status);
#define STARPU_CUSOLVER_REPORT_ERROR(code) starpu_cusolver_report_error(__func__, __FILE__, __LINE__, (code))
#endif

#ifdef __cplusplus
}
#endif

#endif

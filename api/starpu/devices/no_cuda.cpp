// For a build without CUDA. Programs call these regardless, and they apply to each of no devices.

#include <starpu_cublas.h>
#include <starpu_cublasLt.h>
#include <starpu_cusolver.h>
#include <starpu_cusparse.h>

void starpu_cublas_init() {}
void starpu_cublas_set_stream() {}
void starpu_cublas_shutdown() {}
void starpu_cublasLt_init() {}
void starpu_cublasLt_shutdown() {}
void starpu_cusolver_init() {}
void starpu_cusolver_shutdown() {}
void starpu_cusparse_init() {}
void starpu_cusparse_shutdown() {}

#ifndef ORRERY_STARPU_CUDA_H
#define ORRERY_STARPU_CUDA_H

#include <starpu_config.h>

#if defined(STARPU_USE_CUDA) && !defined(STARPU_DONT_INCLUDE_CUDA_HEADERS)

#include <cuda.h>
#include <cuda_runtime.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The default stream, on a thread that drives no CUDA device. */
cudaStream_t starpu_cuda_get_local_stream(void);
const struct cudaDeviceProp* starpu_cuda_get_device_properties(unsigned worker);
void starpu_cuda_set_device(unsigned device);

int starpu_cuda_copy_async_sync(void* from, unsigned from_node, void* to, unsigned to_node, size_t bytes,
                                cudaStream_t stream, enum cudaMemcpyKind kind);
int starpu_cuda_copy2d_async_sync(void* from, unsigned from_node, void* to, unsigned to_node,
                                  size_t row_bytes, size_t rows, size_t from_pitch, size_t to_pitch,
                                  cudaStream_t stream, enum cudaMemcpyKind kind);
int starpu_cuda_copy3d_async_sync(void* from, unsigned from_node, void* to, unsigned to_node,
                                  size_t row_bytes, size_t rows, size_t from_pitch, size_t to_pitch,
                                  size_t planes, size_t from_plane_pitch, size_t to_plane_pitch,
                                  cudaStream_t stream, enum cudaMemcpyKind kind);

void starpu_cuda_report_error(const char* function, const char* file, int line, cudaError_t status);
void starpu_cublas_report_error(const char* function, const char* file, int line, int status);
#define STARPU_CUDA_REPORT_ERROR(code) starpu_cuda_report_error(__func__, __FILE__, __LINE__, (code))
#define STARPU_CUBLAS_REPORT_ERROR(code) starpu_cublas_report_error(__func__, __FILE__, __LINE__, (code))

#ifdef __cplusplus
}
#endif

#endif
#endif

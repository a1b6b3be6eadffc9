#include <starpu_cublas_v2.h>

#include "vector.h"

const enum starpu_worker_archtype device_kind = STARPU_CUDA_WORKER;

void negate_on_device(void* vector, float* before) {
  float* values = (float*)STARPU_VECTOR_GET_PTR(vector);
  const size_t count = STARPU_VECTOR_GET_NX(vector);
  const float factor = -1;
  cudaStream_t stream = starpu_cuda_get_local_stream();
  cudaMemcpyAsync(before, values, count * sizeof(float), cudaMemcpyDeviceToHost, stream);
  const cublasStatus_t status = cublasSscal(starpu_cublas_get_local_handle(), (int)count, &factor, values, 1);
  if (status != CUBLAS_STATUS_SUCCESS) STARPU_CUBLAS_REPORT_ERROR(status);
  const cudaError_t error = cudaStreamSynchronize(stream);
  if (error != cudaSuccess) STARPU_CUDA_REPORT_ERROR(error);
}

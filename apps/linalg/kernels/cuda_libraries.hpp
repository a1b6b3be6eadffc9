// cuBLAS and cuSOLVER, which are loaded when they are first called.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <memory>

#include <orrery/cuda_library.hpp>

#define ORRERY_CUBLAS(function) ORRERY_CUDA_FUNCTION("cublas", CUBLAS_VER_MAJOR, function)
#define ORRERY_CUSOLVER(function) ORRERY_CUDA_FUNCTION("cusolver", CUSOLVER_VER_MAJOR, function)

namespace orrery::linalg {

/// Throws Error unless the status is 0, which is success in all three libraries.
void check_cuda(int status, const char* call);

/// The libraries' handles. Each stream has its own, since a handle's workspace
/// serves one stream at a time.
class CudaLibraries {
 public:
  explicit CudaLibraries(cudaStream_t stream);

  cublasHandle_t blas() const { return blas_.get(); }
  cusolverDnHandle_t solver() const { return solver_.get(); }
  cusolverDnParams_t parameters() const { return parameters_.get(); }
  /// The one that the libraries are on.
  cudaStream_t stream() const { return current_; }

  /// Moves the libraries to a stream that overtakes others, or back. The work stays in order.
  void set_urgent(bool is_urgent);
  void set_tensor_cores(bool uses_them);
  /// Memory for the work that is enqueued until the pointer is dropped. It comes from the part of the device
  /// that the engine leaves free. If that is short, CUDA lets the streams take turns with it.
  std::shared_ptr<void> allocate(std::size_t bytes);
  /// Room for the addresses of one batched call, which the next overwrites.
  void* table() const { return table_.get(); }

 private:
  template <class Object>
  using Owned = std::unique_ptr<Object, void (*)(Object*)>;

  void use(cudaStream_t stream);

  cudaStream_t own_;
  cudaStream_t current_ = nullptr;
  bool uses_tensor_cores_ = false;
  Owned<CUstream_st> express_{nullptr, nullptr};
  Owned<CUevent_st> event_{nullptr, nullptr};
  Owned<void> table_{nullptr, nullptr};
  std::shared_ptr<CUmemPoolHandle_st> pool_;
  Owned<cublasContext> blas_{nullptr, nullptr};
  Owned<cusolverDnContext> solver_{nullptr, nullptr};
  Owned<cusolverDnParams> parameters_{nullptr, nullptr};
};

}  // namespace orrery::linalg

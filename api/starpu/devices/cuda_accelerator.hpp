#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <functional>
#include <vector>

#include "cuda/cuda_device.hpp"
#include "devices/accelerator.hpp"

namespace orrery::starpu {

class CudaAccelerator final : public Accelerator {
 public:
  explicit CudaAccelerator(devices::CudaDevice& device);

  /// Null unless the calling thread is a CUDA worker.
  static CudaAccelerator* local();

  int id() const override { return device_.ordinal(); }
  const cudaDeviceProp& properties() const { return properties_; }
  std::vector<cudaStream_t> streams() const;
  /// Within a kernel, its own; otherwise the first.
  cudaStream_t stream() const;

  /// Called with the stream before each kernel, for a library whose stream is a global. May be null.
  std::atomic<void (*)(cudaStream_t)> on_kernel{nullptr};
  void prepare_kernel(bool is_asynchronous) override;

  bool buffers_are_addresses() const override { return true; }
  std::uintptr_t piece(std::byte* block, std::size_t offset, std::size_t bytes) override;
  std::uintptr_t allocate(std::size_t bytes) override;
  void free(std::uintptr_t buffer) override;
  void copy(Spot from, Spot to, std::size_t bytes) override;
  bool copy_by_method(const starpu_data_copy_methods& methods, const InterfaceCopy& copy) override;

  /// Waits for the copies that `enqueue` puts on the stream that it is given. Within a kernel they follow the
  /// kernel's earlier work.
  void copy_now(const std::function<void(cudaStream_t)>& enqueue) const;

 private:
  devices::CudaDevice& device_;
  cudaDeviceProp properties_{};
};

}  // namespace orrery::starpu

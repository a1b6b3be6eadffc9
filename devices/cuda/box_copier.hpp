#pragma once

#include <cuda.h>

#include <span>

#include "cuda/box_kernel.hpp"
#include "cuda/runtime.hpp"
#include "device/strided_copy.hpp"

namespace orrery::devices {

/// Enqueues one device's strided copies. All those within the device share a launch. The device must be
/// current for every call, the destructor's included.
class BoxCopier {
 public:
  BoxCopier() = default;
  BoxCopier(const BoxCopier&) = delete;
  BoxCopier& operator=(const BoxCopier&) = delete;
  ~BoxCopier();

  /// A build with no CUDA compiler lacks it, and can only store zeros.
  static bool has_kernel();
  /// Throws Error.
  void enqueue(cudaStream_t stream, std::span<const core::StridedCopy> copies);

 private:
  void launch(cudaStream_t stream);

  CUmodule module_ = nullptr;
  CUfunction kernel_ = nullptr;
  RowCopies gathered_{};
  unsigned count_ = 0;
};

}  // namespace orrery::devices

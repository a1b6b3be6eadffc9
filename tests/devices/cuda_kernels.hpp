#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "support/random_codelets.hpp"

namespace orrery::testing {

/// Null members if there was no CUDA compiler.
struct CudaKernels {
  /// The random codelets, with their CUDA kernels too.
  random::Codelets (*random_codelets)() = nullptr;
  /// Expects `values[i]` to be `first + i`, and adds 1 to each. Sets the status word to 7 if one is not.
  void (*check_and_step)(CudaContext& context, int* values, std::int64_t count, int first) = nullptr;
  /// Calls `use` with a copy of the values in the GPU's memory, and then copies them back.
  void (*with_copy_on_gpu)(std::span<int> values, const std::function<void(int*)>& use) = nullptr;
};

CudaKernels cuda_kernels();

/// Whether there are both those kernels and a GPU.
inline bool can_test_cuda() {
  return cuda_kernels().check_and_step != nullptr &&
         Runtime{{.cpus = 1, .policy = "lws", .opencl = 0}}.machine().workers.back().kind == DeviceKind::cuda;
}

}  // namespace orrery::testing

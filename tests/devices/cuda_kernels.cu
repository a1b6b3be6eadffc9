#include "devices/cuda_kernels.hpp"

namespace orrery::testing {
namespace {

using namespace random;

template <class Kernel, class... Views>
__global__ void run_alone(Word salt, Views... views) {
  Kernel::run(salt, views...);
}

__global__ void report(int* status) { *status = 1; }

template <class Kernel>
constexpr auto launch = [](CudaContext& context, Word salt, auto... views) {
  if (salt != failing_salt) return run_alone<Kernel><<<1, 1, 0, context.stream()>>>(salt, views...);
  report<<<1, 1, 0, context.stream()>>>(
      context.status_word([](int) { throw std::runtime_error{planned_failure}; }));
};

Codelets random_codelets() {
  Codelets codelets;
  codelets.has_many = false;
  codelets.fill.cuda = launch<Fill>;
  codelets.combine.cuda = launch<Combine>;
  codelets.update.cuda = launch<Update>;
  codelets.exchange.cuda = launch<Exchange>;
  codelets.commute.cuda = launch<Accumulate>;
  codelets.reduce.cuda = launch<Accumulate>;
  codelets.reduce_in_order.cuda = launch<Accumulate>;
  codelets.lower.cuda = launch<Lower>;
  return codelets;
}

__global__ void step_all(int* values, std::int64_t count, int first, int* status) {
  for (std::int64_t i = threadIdx.x; i < count; i += blockDim.x) {
    if (values[i]++ != first + i) *status = 7;
  }
}

void check_and_step(CudaContext& context, int* values, std::int64_t count, int first) {
  step_all<<<1, 256, 0, context.stream()>>>(values, count, first, context.status_word());
}

void with_copy_on_gpu(std::span<int> values, const std::function<void(int*)>& use) {
  int* on_gpu = nullptr;
  cudaMalloc(&on_gpu, values.size_bytes());
  cudaMemcpy(on_gpu, values.data(), values.size_bytes(), cudaMemcpyDefault);
  use(on_gpu);
  cudaMemcpy(values.data(), on_gpu, values.size_bytes(), cudaMemcpyDefault);
  cudaFree(on_gpu);
}

}  // namespace

CudaKernels cuda_kernels() { return {random_codelets, check_and_step, with_copy_on_gpu}; }

}  // namespace orrery::testing

#include "scale_cuda.hpp"

namespace {

__global__ void scale(float factor, orrery::VectorView<float> x) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < x.size) x[i] *= factor;
}

}  // namespace

void scale_cuda(orrery::CudaContext& context, float factor, orrery::VectorView<float> x) {
  constexpr int threads = 256;
  scale<<<x.size / threads + 1, threads, 0, context.stream()>>>(factor, x);
}

#include "heat_cuda.hpp"

namespace {

__global__ void diffuse(orrery::MatrixView<const double> now, orrery::MatrixView<double> next) {
  const std::int64_t i = std::int64_t{blockIdx.y} * blockDim.x + threadIdx.x;
  if (i < now.rows) next(i, blockIdx.x) = diffused(now, i, blockIdx.x);
}

}  // namespace

void diffuse_cuda(orrery::CudaContext& context, orrery::MatrixView<const double> now,
                  orrery::MatrixView<double> next) {
  constexpr int threads = 256;
  diffuse<<<dim3(now.cols, now.rows / threads + 1), threads, 0, context.stream()>>>(now, next);
}

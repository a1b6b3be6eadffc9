#include "loop_kernels.hpp"

#include <algorithm>

namespace orrery::bench {
namespace {

constexpr int threads = 256;

unsigned blocks_for(std::int64_t size, std::int64_t most = 1 << 30) {
  return static_cast<unsigned>(std::min((size + threads - 1) / threads, most));
}

__global__ void stencil(const double* __restrict__ now, double* __restrict__ next, std::int64_t rows,
                        std::int64_t cols, std::int64_t first) {
  const std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  const std::int64_t j = first + blockIdx.y;
  if (i >= rows) return;
  const double* at = now + i + j * rows;
  const bool is_edge = i == 0 || i == rows - 1 || j == 0 || j == cols - 1;
  next[i + j * rows] = is_edge ? *at : 0.2 * (at[0] + at[-1] + at[1] + at[-rows] + at[rows]);
}

__global__ void dot(const double* x, const double* y, std::int64_t size, double* sum) {
  __shared__ double of_warps[threads / 32];
  double own = 0;
  for (std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x; i < size; i += gridDim.x * threads)
    own += x[i] * y[i];
  for (int distance = 16; distance != 0; distance /= 2) own += __shfl_down_sync(~0U, own, distance);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = own;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < threads / 32; ++warp) own += of_warps[warp];
  atomicAdd(sum, own);
}

__global__ void update(const double* sum, const double* x, double* y, std::int64_t size) {
  const std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (i < size)
    y[i] = (static_cast<int>(y[i]) + 1 + static_cast<unsigned>(*sum) % 7 * static_cast<int>(x[i])) & 15;
}

__global__ void increment(double* values, std::int64_t size) {
  if (threadIdx.x < size) ++values[threadIdx.x];
}

}  // namespace

void launch_stencil(cudaStream_t stream, const double* now, double* next, std::int64_t rows,
                    std::int64_t cols, std::int64_t first, std::int64_t last) {
  stencil<<<dim3(blocks_for(rows), static_cast<unsigned>(last - first)), threads, 0, stream>>>(
      now, next, rows, cols, first);
}

void launch_dot(cudaStream_t stream, const double* x, const double* y, std::int64_t size, double* sum) {
  dot<<<blocks_for(size, 1024), threads, 0, stream>>>(x, y, size, sum);
}

void launch_update(cudaStream_t stream, const double* sum, const double* x, double* y, std::int64_t size) {
  update<<<blocks_for(size), threads, 0, stream>>>(sum, x, y, size);
}

void launch_increment(cudaStream_t stream, double* values, std::int64_t size) {
  increment<<<1, threads, 0, stream>>>(values, size);
}

}  // namespace orrery::bench

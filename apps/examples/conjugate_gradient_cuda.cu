#include "conjugate_gradient_cuda.hpp"

namespace {

constexpr int threads = 256;

unsigned blocks_for(std::int64_t size) { return size / threads + 1; }
__device__ std::int64_t own_index() { return std::int64_t{blockIdx.x} * threads + threadIdx.x; }

__global__ void fill(double value, Output x) {
  if (const auto i = own_index(); i < x.size) x[i] = value;
}

__global__ void multiply(std::int64_t side, std::int64_t first, Input x, Output y) {
  if (const auto i = own_index(); i < y.size) y[i] = row_times(side, x, first + i);
}

__global__ void add_products(Input x, Input y, double* sum) {
  const auto i = own_index();
  double own = i < x.size ? x[i] * y[i] : 0;
  for (int distance = 16; distance != 0; distance /= 2) own += __shfl_down_sync(~0U, own, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(sum, own);
}

__global__ void advance(Factor squares, Factor curvature, Input p, Input ap, Output x, Output r) {
  const auto i = own_index();
  if (i >= x.size) return;
  x[i] += *squares / *curvature * p[i];
  r[i] -= *squares / *curvature * ap[i];
}

__global__ void turn(Factor squares, Factor before, Input r, Output p) {
  if (const auto i = own_index(); i < p.size) p[i] = r[i] + *squares / *before * p[i];
}

}  // namespace

void fill_cuda(orrery::CudaContext& context, double value, Output x) {
  fill<<<blocks_for(x.size), threads, 0, context.stream()>>>(value, x);
}

void multiply_cuda(orrery::CudaContext& context, std::int64_t side, std::int64_t first, Input x, Output y) {
  multiply<<<blocks_for(y.size), threads, 0, context.stream()>>>(side, first, x, y);
}

void add_products_cuda(orrery::CudaContext& context, Input x, Input y, orrery::ScalarView<double> sum) {
  add_products<<<blocks_for(x.size), threads, 0, context.stream()>>>(x, y, sum.data);
}

void advance_cuda(orrery::CudaContext& context, Factor squares, Factor curvature, Input p, Input ap, Output x,
                  Output r) {
  advance<<<blocks_for(x.size), threads, 0, context.stream()>>>(squares, curvature, p, ap, x, r);
}

void turn_cuda(orrery::CudaContext& context, Factor squares, Factor before, Input r, Output p) {
  turn<<<blocks_for(p.size), threads, 0, context.stream()>>>(squares, before, r, p);
}

void keep_cuda(orrery::CudaContext& context, Factor from, orrery::ScalarView<double> to) {
  cudaMemcpyAsync(to.data, from.data, sizeof(double), cudaMemcpyDeviceToDevice, context.stream());
}

#pragma once

#include <orrery/cuda_context.hpp>
#include <orrery/views.hpp>

#if defined(HAS_CUDA_KERNEL) || defined(__CUDACC__)
using Factor = orrery::ScalarView<const double>;
using Input = orrery::VectorView<const double>;
using Output = orrery::VectorView<double>;

void fill_cuda(orrery::CudaContext& context, double value, Output x);
void multiply_cuda(orrery::CudaContext& context, std::int64_t side, std::int64_t first, Input x, Output y);
void add_products_cuda(orrery::CudaContext& context, Input x, Input y, orrery::ScalarView<double> sum);
void advance_cuda(orrery::CudaContext& context, Factor squares, Factor curvature, Input p, Input ap, Output x,
                  Output r);
void turn_cuda(orrery::CudaContext& context, Factor squares, Factor before, Input r, Output p);
void keep_cuda(orrery::CudaContext& context, Factor from, orrery::ScalarView<double> to);
#else
constexpr std::nullptr_t fill_cuda{}, multiply_cuda{}, add_products_cuda{}, advance_cuda{}, turn_cuda{},
    keep_cuda{};
#endif

/// Row i of A times x, where x has all that the row needs.
ORRERY_ANYWHERE inline double row_times(std::int64_t side, orrery::VectorView<const double> x,
                                        std::int64_t i) {
  double sum = 4 * x[i];
  if (i >= 1) sum -= x[i - 1];
  if (i + 1 < x.size) sum -= x[i + 1];
  if (i >= side) sum -= x[i - side];
  if (i + side < x.size) sum -= x[i + side];
  return sum;
}

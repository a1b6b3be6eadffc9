#pragma once

#include <orrery/cuda_context.hpp>
#include <orrery/views.hpp>

/// The edge of a view is either the plate's, which keeps its temperature, or a halo, to which writes are
/// lost. So the same code serves a block and the whole.
ORRERY_ANYWHERE inline double diffused(orrery::MatrixView<const double> now, std::int64_t i, std::int64_t j) {
  if (i == 0 || j == 0 || i + 1 == now.rows || j + 1 == now.cols) return now(i, j);
  return now(i, j) + 0.2 * (now(i - 1, j) + now(i + 1, j) + now(i, j - 1) + now(i, j + 1) - 4 * now(i, j));
}

#if defined(HAS_CUDA_KERNEL) || defined(__CUDACC__)
void diffuse_cuda(orrery::CudaContext& context, orrery::MatrixView<const double> now,
                  orrery::MatrixView<double> next);
#else
constexpr auto diffuse_cuda = nullptr;
#endif

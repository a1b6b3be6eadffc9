// The GPU kernels of bench_loops_cuda. Each function only enqueues on the stream.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace orrery::bench {

/// Writes the columns from `first` up to `last`. The first and last rows, and the columns outside `1` up to
/// `cols - 1`, keep their values.
void launch_stencil(cudaStream_t stream, const double* now, double* next, std::int64_t rows,
                    std::int64_t cols, std::int64_t first, std::int64_t last);
/// Adds the dot product to `sum`.
void launch_dot(cudaStream_t stream, const double* x, const double* y, std::int64_t size, double* sum);
/// y = (y + 1 + (sum mod 7) x) mod 16, which keeps whole numbers small, and so every sum exact in any order.
void launch_update(cudaStream_t stream, const double* sum, const double* x, double* y, std::int64_t size);
void launch_increment(cudaStream_t stream, double* values, std::int64_t size);

}  // namespace orrery::bench

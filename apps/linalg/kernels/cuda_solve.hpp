#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace orrery::linalg {

/// Enqueues B = B L^-T by substitution, for a narrow B. It keeps to a few multiprocessors, and leaves the
/// rest to the products on other streams, where cuBLAS would occupy all for as long.
template <class T>
void enqueue_narrow_solve(cudaStream_t stream, const T* l, std::int64_t l_ld, T* b, std::int64_t b_ld,
                          int rows, int cols);

}  // namespace orrery::linalg

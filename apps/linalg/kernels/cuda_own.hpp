// The CUDA kernels that no library has.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace orrery::linalg {

/// The addresses of a batch's operands, which travel to the device as a kernel's parameter.
struct Addresses {
  static constexpr int most = 128;

  int count = 0;
  const void* of[3][most];  // NOLINT(*-avoid-c-arrays): device code reads it.
};

/// Stores `Addresses::of` in `table`, on the device, for a batched routine of cuBLAS.
void enqueue_table(cudaStream_t stream, const Addresses& addresses, const void** table);

/// Enqueues B = B L^-T by substitution, for each L in the first list and the narrow B in the second. It keeps
/// to a few multiprocessors for each, and leaves the rest to the products on other streams, where cuBLAS
/// would occupy all for as long.
template <class T>
void enqueue_narrow_solves(cudaStream_t stream, const Addresses& addresses, std::int64_t l_ld,
                           std::int64_t b_ld, int rows, int cols);

/// See `Demotion`. Both matrices are packed.
void enqueue_demotion(cudaStream_t stream, const double* from, const double* of_rows, const double* of_cols,
                      bool is_diagonal, float* to, int rows, int cols);

}  // namespace orrery::linalg

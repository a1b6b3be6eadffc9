// The CUDA kernels that no library has. Each function only enqueues.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/entries.hpp"

namespace orrery::linalg {

/// The addresses of a batch's operands, which travel to the device as a kernel's parameter.
struct Addresses {
  static constexpr int most = 128;

  int count = 0;
  const void* of[3][most];  // NOLINT(*-avoid-c-arrays): device code reads it.
};

/// Stores `Addresses::of` in `table`, on the device, for a batched routine of cuBLAS.
void enqueue_table(cudaStream_t stream, const Addresses& addresses, const void** table);

/// Solves with each narrow triangle in the first list, for the vectors in the second. It keeps to a few
/// multiprocessors for each, and leaves the rest to the products on other streams, where cuBLAS would occupy
/// all for as long. `Real` is float or double.
template <class Real>
void enqueue_substitutions(cudaStream_t stream, const Addresses& addresses, const Substitution& how,
                           Real alpha);

/// Completes the columns of the pivots from the first.
void enqueue_composition(cudaStream_t stream, MatrixView<std::int64_t> pivots);

template <class From, class To>
void enqueue_conversion(cudaStream_t stream, const Conversion<From, To>& conversion);

template <class T>
struct OwnCudaKernels {
  static void combine(cudaStream_t stream, const Combination<T>& combination);
  /// See `RowExchange`. It leaves the rows of `arriving` alone that it has nothing for.
  static void exchange_rows(cudaStream_t stream, const std::int64_t* from, const std::int64_t* to,
                            RowRun<const T> top, bool takes_top, const RowRun<T>* below, int runs,
                            MatrixView<T> arriving);
  /// Sets `status` to the first row that fails, counted from 1, if there is one.
  static void check_entries(cudaStream_t stream, const EntryCheck<T>& check, int* status);
  static void probe_columns(cudaStream_t stream, const ColumnProbe<T>& probe);
  /// Multiplies each row of `s` by its `tau`, and sets `t` to diag(tau).
  static void weigh_reflectors(cudaStream_t stream, const T* tau, MatrixView<T> s, MatrixView<T> t);
};

}  // namespace orrery::linalg

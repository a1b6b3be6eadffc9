#include "kernels/cuda_own.hpp"

namespace orrery::linalg {
namespace {

/// The columns that a thread holds in registers.
constexpr int width = 32;
constexpr int threads = 256;

/// Each thread solves one row of B. Past its last column, L counts as the identity.
template <class T>
__global__ void __launch_bounds__(threads)
    solve_rows(const Addresses addresses, std::int64_t l_ld, std::int64_t b_ld, int rows, int cols) {
  const T* l = static_cast<const T*>(addresses.of[0][blockIdx.y]);
  T* b = static_cast<T*>(const_cast<void*>(addresses.of[1][blockIdx.y]));
  // part[k][j] is L(first + j, done + k), or on the diagonal its reciprocal.
  __shared__ T part[width][width];
  const int row = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  const auto entry = [&](int col) { return row < rows && col < cols ? b[row + col * b_ld] : T{0}; };
  const auto load_part = [&](int first, int done) {
    __syncthreads();
    for (int at = static_cast<int>(threadIdx.x); at < width * width; at += threads) {
      const int i = first + at % width;
      const int j = done + at / width;
      const T value = i < cols && j <= i ? l[i + j * l_ld] : T(i == j);
      part[at / width][at % width] = i == j ? 1 / value : value;
    }
    __syncthreads();
  };

  for (int first = 0; first < cols; first += width) {
    T x[width];
#pragma unroll
    for (int j = 0; j < width; ++j) x[j] = entry(first + j);

    for (int done = 0; done < first; done += width) {
      T solved[width];
#pragma unroll
      for (int k = 0; k < width; ++k) solved[k] = entry(done + k);
      load_part(first, done);
#pragma unroll
      for (int k = 0; k < width; ++k) {
#pragma unroll
        for (int j = 0; j < width; ++j) x[j] -= solved[k] * part[k][j];
      }
    }

    load_part(first, first);
#pragma unroll
    for (int k = 0; k < width; ++k) {
      x[k] *= part[k][k];
#pragma unroll
      for (int j = k + 1; j < width; ++j) x[j] -= x[k] * part[k][j];
      if (row < rows && first + k < cols) b[row + (first + k) * b_ld] = x[k];
    }
  }
}

__global__ void store_table(const Addresses addresses, const void** table) {
  table[blockIdx.x * Addresses::most + threadIdx.x] = addresses.of[blockIdx.x][threadIdx.x];
}

__global__ void demote(const double* __restrict__ from, const double* of_rows, const double* of_cols,
                       bool is_diagonal, float* __restrict__ to, int rows, int cols) {
  const int i = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  if (i >= rows) return;
  for (int j = static_cast<int>(blockIdx.y); j < cols; j += static_cast<int>(gridDim.y)) {
    const std::int64_t at = i + std::int64_t{j} * rows;
    to[at] = is_diagonal && i < j ? 0 : static_cast<float>(of_rows[i] * from[at] * of_cols[j]);
  }
}

}  // namespace

void enqueue_table(cudaStream_t stream, const Addresses& addresses, const void** table) {
  store_table<<<3, addresses.count, 0, stream>>>(addresses, table);
}

template <class T>
void enqueue_narrow_solves(cudaStream_t stream, const Addresses& addresses, std::int64_t l_ld,
                           std::int64_t b_ld, int rows, int cols) {
  solve_rows<T><<<dim3((rows - 1) / threads + 1, addresses.count), threads, 0, stream>>>(addresses, l_ld,
                                                                                         b_ld, rows, cols);
}

template void enqueue_narrow_solves<float>(cudaStream_t, const Addresses&, std::int64_t, std::int64_t, int,
                                           int);
template void enqueue_narrow_solves<double>(cudaStream_t, const Addresses&, std::int64_t, std::int64_t, int,
                                            int);

void enqueue_demotion(cudaStream_t stream, const double* from, const double* of_rows, const double* of_cols,
                      bool is_diagonal, float* to, int rows, int cols) {
  constexpr int most_blocks_across = 512;
  demote<<<dim3((rows - 1) / threads + 1, cols < most_blocks_across ? cols : most_blocks_across), threads, 0,
           stream>>>(from, of_rows, of_cols, is_diagonal, to, rows, cols);
}

}  // namespace orrery::linalg

#include "kernels/cuda_solve.hpp"

namespace orrery::linalg {
namespace {

/// The columns that a thread holds in registers.
constexpr int width = 32;
constexpr int threads = 256;

/// Each thread solves one row of B. Past its last column, L counts as the identity.
template <class T>
__global__ void __launch_bounds__(threads)
    solve_rows(const T* l, std::int64_t l_ld, T* b, std::int64_t b_ld, int rows, int cols) {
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

}  // namespace

template <class T>
void enqueue_narrow_solve(cudaStream_t stream, const T* l, std::int64_t l_ld, T* b, std::int64_t b_ld,
                          int rows, int cols) {
  solve_rows<<<(rows - 1) / threads + 1, threads, 0, stream>>>(l, l_ld, b, b_ld, rows, cols);
}

template void enqueue_narrow_solve(cudaStream_t, const float*, std::int64_t, float*, std::int64_t, int, int);
template void enqueue_narrow_solve(cudaStream_t, const double*, std::int64_t, double*, std::int64_t, int,
                                   int);

}  // namespace orrery::linalg

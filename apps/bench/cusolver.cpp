// bench_cusolver N REPEAT: cuSOLVER's Cholesky of the matrix that `orrery cholesky --n N` generates, with the
// matrix already on the device, in the default math mode, after one run to warm up.

#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "../cli/generated.hpp"

namespace {

void check(int status) {
  if (status != 0) throw std::runtime_error{"CUDA status " + std::to_string(status)};
}

template <class T>
T* allocate(std::size_t count) {
  void* block = nullptr;
  check(cudaMalloc(&block, count * sizeof(T)));
  return static_cast<T*>(block);
}

double* generate(std::int64_t n) {
  auto* matrix = allocate<double>(n * n);
  std::vector<double> column(n);
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = j; i < n; ++i) column[i] = orrery::cli::positive_definite_entry(n, i, j);
    check(cudaMemcpy(matrix + j * n + j, &column[j], (n - j) * sizeof(double), cudaMemcpyHostToDevice));
  }
  return matrix;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return std::fputs("usage: bench_cusolver N REPEAT\n", stderr), 2;
  const std::int64_t n = std::stoll(argv[1]);
  const double* original = generate(n);
  auto* a = allocate<double>(n * n);
  int* info = allocate<int>(1);

  cusolverDnHandle_t solver = nullptr;
  check(cusolverDnCreate(&solver));
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(solver, nullptr, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F, a, n, CUDA_R_64F,
                                    &device_bytes, &host_bytes));
  char* device_work = allocate<char>(device_bytes);
  std::vector<char> host_work(host_bytes);

  double best = std::numeric_limits<double>::infinity();
  for (int attempt = 0; attempt <= std::stoi(argv[2]); ++attempt) {
    check(cudaMemcpy(a, original, n * n * sizeof(double), cudaMemcpyDeviceToDevice));
    check(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    check(cusolverDnXpotrf(solver, nullptr, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F, a, n, CUDA_R_64F,
                           device_work, device_bytes, host_work.data(), host_bytes, info));
    check(cudaDeviceSynchronize());
    best = std::min(best, std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count());
  }

  int minor = 0;
  check(cudaMemcpy(&minor, info, sizeof minor, cudaMemcpyDeviceToHost));
  check(minor);
  std::vector<double> pivots(n);
  check(cudaMemcpy2D(pivots.data(), sizeof(double), a, (n + 1) * sizeof(double), sizeof(double), n,
                     cudaMemcpyDeviceToHost));
  double logdet = 0;
  for (const double pivot : pivots) logdet += 2 * std::log(pivot);
  std::printf("{\"gflops\":%.2f,\"logdet\":%.15g}\n", std::pow(n, 3) / 3 / best / 1e9, logdet);
}

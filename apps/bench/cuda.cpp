// bench_cuda resident|copied|gemm|resident_gemm|lu|qr N BLOCK REPEAT: NVIDIA's libraries on the matrices that
// `orrery` generates, in the default math mode, after one run to warm up.
//
// `resident` is cuSOLVER's Cholesky with the matrix already on the device. `copied` adds the lower triangle's
// way from pinned host memory and back, in panels of BLOCK columns. `gemm` is cuBLASXt from pinned host
// memory, in tiles of BLOCK. `resident_gemm` is cuBLAS with all three matrices on the device. `lu` and `qr`
// are cuSOLVER's, resident.

#include <cublasXt.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <cstdio>
#include <stdexcept>
#include <vector>

#include "rates.hpp"

namespace {

using namespace orrery::bench;

void check(int status) {
  if (status != 0) throw std::runtime_error{"CUDA status " + std::to_string(status)};
}

/// It lasts as long as the process.
template <class T>
T* allocate(cudaError_t (*allocator)(void**, std::size_t), std::size_t count) {
  void* block = nullptr;
  check(allocator(&block, count * sizeof(T)));
  return static_cast<T*>(block);
}

void copy_lower(double* to, const double* from, std::int64_t n, std::int64_t block) {
  const std::size_t pitch = n * sizeof(double);
  for (std::int64_t j = 0; j < n; j += block) {
    check(cudaMemcpy2DAsync(to + j + j * n, pitch, from + j + j * n, pitch, (n - j) * sizeof(double),
                            std::min(block, n - j), cudaMemcpyDefault, nullptr));
  }
  check(cudaDeviceSynchronize());
}

std::string cholesky(std::int64_t n, std::int64_t block, int repeat, bool is_resident) {
  auto* original = allocate<double>(cudaMallocHost, n * n);
  auto* factor = allocate<double>(cudaMallocHost, n * n);
  auto* a = allocate<double>(cudaMalloc, n * n);
  int* info = allocate<int>(cudaMalloc, 1);
  generate_lower_positive_definite(original, n);

  cusolverDnHandle_t solver = nullptr;
  check(cusolverDnCreate(&solver));
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(solver, nullptr, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F, a, n, CUDA_R_64F,
                                    &device_bytes, &host_bytes));
  char* device_work = allocate<char>(cudaMalloc, device_bytes);
  std::vector<char> host_work(host_bytes);

  const double seconds = least_of(1 + repeat, [&] {
    const double upload = seconds_of([&] { copy_lower(a, original, n, block); });
    const double work = seconds_of([&] {
      check(cusolverDnXpotrf(solver, nullptr, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F, a, n, CUDA_R_64F,
                             device_work, device_bytes, host_work.data(), host_bytes, info));
      check(cudaDeviceSynchronize());
    });
    const double download = seconds_of([&] { copy_lower(factor, a, n, block); });
    return is_resident ? work : upload + work + download;
  });

  int minor = 0;
  check(cudaMemcpy(&minor, info, sizeof minor, cudaMemcpyDeviceToHost));
  check(minor);
  return cholesky_report(n, seconds, logdet_of_factor(factor, n));
}

std::string factor(bool is_qr, std::int64_t n, int repeat) {
  const std::size_t bytes = n * n * sizeof(double);
  auto* staged = allocate<double>(cudaMallocHost, n * n);
  auto* a = allocate<double>(cudaMalloc, n * n);
  auto* tau = allocate<double>(cudaMalloc, n);
  auto* pivots = allocate<std::int64_t>(cudaMalloc, n);
  int* info = allocate<int>(cudaMalloc, 1);
  generate(staged, n, orrery::linalg::Stream::a);

  cusolverDnHandle_t solver = nullptr;
  check(cusolverDnCreate(&solver));
  constexpr cudaDataType type = CUDA_R_64F;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(is_qr ? cusolverDnXgeqrf_bufferSize(solver, nullptr, n, n, type, a, n, type, tau, type, &device_bytes,
                                            &host_bytes)
              : cusolverDnXgetrf_bufferSize(solver, nullptr, n, n, type, a, n, type, &device_bytes,
                                            &host_bytes));
  char* device_work = allocate<char>(cudaMalloc, device_bytes);
  std::vector<char> host_work(host_bytes);
  const double seconds = least_of(1 + repeat, [&] {
    check(cudaMemcpy(a, staged, bytes, cudaMemcpyHostToDevice));
    return seconds_of([&] {
      check(is_qr ? cusolverDnXgeqrf(solver, nullptr, n, n, type, a, n, type, tau, type, device_work,
                                     device_bytes, host_work.data(), host_bytes, info)
                  : cusolverDnXgetrf(solver, nullptr, n, n, type, a, n, pivots, type, device_work,
                                     device_bytes, host_work.data(), host_bytes, info));
      check(cudaDeviceSynchronize());
    });
  });
  check(cudaMemcpy(staged, a, bytes, cudaMemcpyDeviceToHost));
  return factors_report(is_qr, n, n, seconds, logdet_of_factor(staged, n) / 2);
}

std::string gemm(std::int64_t n, int block, int repeat) {
  auto* a = allocate<double>(cudaMallocHost, n * n);
  auto* b = allocate<double>(cudaMallocHost, n * n);
  auto* c = allocate<double>(cudaMallocHost, n * n);
  generate(a, n, orrery::linalg::Stream::a);
  generate(b, n, orrery::linalg::Stream::b);

  cublasXtHandle_t blas = nullptr;
  int device = 0;
  check(cublasXtCreate(&blas));
  check(cublasXtDeviceSelect(blas, 1, &device));
  check(cublasXtSetBlockDim(blas, block));
  const double one = 1;
  const double zero = 0;
  const double seconds = least_of(1 + repeat, [&] {
    return seconds_of([&] {
      check(cublasXtDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n));
    });
  });
  return gemm_report(n, seconds, frobenius_norm(c, n));
}

std::string resident_gemm(int n, int repeat) {
  const std::size_t entries = static_cast<std::size_t>(n) * n;
  auto* staged = allocate<double>(cudaMallocHost, entries);
  const auto uploaded = [&](orrery::linalg::Stream stream) {
    auto* matrix = allocate<double>(cudaMalloc, entries);
    generate(staged, n, stream);
    check(cudaMemcpy(matrix, staged, entries * sizeof(double), cudaMemcpyHostToDevice));
    return matrix;
  };
  const double* a = uploaded(orrery::linalg::Stream::a);
  const double* b = uploaded(orrery::linalg::Stream::b);
  auto* c = allocate<double>(cudaMalloc, entries);

  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  const double one = 1;
  const double zero = 0;
  const double seconds = least_of(1 + repeat, [&] {
    return seconds_of([&] {
      check(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n));
      check(cudaDeviceSynchronize());
    });
  });
  check(cudaMemcpy(staged, c, entries * sizeof(double), cudaMemcpyDeviceToHost));
  return gemm_report(n, seconds, frobenius_norm(staged, n));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5)
    return std::fputs("usage: bench_cuda resident|copied|gemm|resident_gemm|lu|qr N BLOCK REPEAT\n", stderr),
           2;
  const std::string what = argv[1];
  const std::int64_t n = std::stoll(argv[2]);
  const int block = std::stoi(argv[3]);
  const int repeat = std::stoi(argv[4]);
  const std::string report = what == "gemm"                 ? gemm(n, block, repeat)
                             : what == "resident_gemm"      ? resident_gemm(static_cast<int>(n), repeat)
                             : what == "lu" || what == "qr" ? factor(what == "qr", n, repeat)
                                                            : cholesky(n, block, repeat, what == "resident");
  std::puts(report.c_str());
}

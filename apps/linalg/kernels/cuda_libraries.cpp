#include "kernels/cuda_libraries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include <orrery/error.hpp>

#include "kernels/blas.hpp"
#include "kernels/cuda_own.hpp"

namespace orrery::linalg {
namespace {

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
ORRERY_CUBLAS(cublasCreate);
ORRERY_CUBLAS(cublasDestroy);
ORRERY_CUBLAS(cublasSetStream);
ORRERY_CUBLAS(cublasSetMathMode);
ORRERY_CUSOLVER(cusolverDnCreate);
ORRERY_CUSOLVER(cusolverDnDestroy);
ORRERY_CUSOLVER(cusolverDnCreateParams);
ORRERY_CUSOLVER(cusolverDnDestroyParams);
ORRERY_CUSOLVER(cusolverDnSetStream);
// NOLINTEND(readability-identifier-naming)

/// By device. It is never destroyed, since a runtime may outlive `main`.
struct Pools {
  std::mutex mutex;
  std::map<int, std::weak_ptr<CUmemPoolHandle_st>> of_device;
};
Pools& all_pools() {
  static Pools& pools = *new Pools;
  return pools;
}

/// The pool of the current device, which its streams share. CUDA's default pool gives its memory back
/// whenever an event is waited for, and taking it again costs more than a small task does.
std::shared_ptr<CUmemPoolHandle_st> shared_pool() {
  auto& [mutex, pools] = all_pools();
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  check_cuda(cudaGetDevice(&properties.location.id), "cudaGetDevice");
  const std::scoped_lock lock{mutex};
  if (auto pool = pools[properties.location.id].lock()) return pool;
  cudaMemPool_t made = nullptr;
  check_cuda(cudaMemPoolCreate(&made, &properties), "cudaMemPoolCreate");
  std::shared_ptr<CUmemPoolHandle_st> pool{made, cudaMemPoolDestroy};
  std::uint64_t kept_bytes = std::uint64_t{1} << 30;
  check_cuda(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
             "cudaMemPoolSetAttribute");
  pools[properties.location.id] = pool;
  return pool;
}

}  // namespace

void check_cuda(int status, const char* call) {
  if (status != 0) throw Error{fmt::format("{} failed with status {}", call, status)};
}

void release_cuda_temporaries() {
  auto& [mutex, pools] = all_pools();
  const std::scoped_lock lock{mutex};
  for (const auto& [device, pool] : pools) {
    if (const auto live = pool.lock()) check_cuda(cudaMemPoolTrimTo(live.get(), 0), "cudaMemPoolTrimTo");
  }
}

CudaLibraries::CudaLibraries(cudaStream_t stream) : own_{stream}, pool_{shared_pool()} {
  cublasHandle_t blas = nullptr;
  check_cuda(cublasCreate(&blas), "cublasCreate");
  blas_ = {blas, [](cublasHandle_t handle) { cublasDestroy(handle); }};
  cusolverDnHandle_t solver = nullptr;
  check_cuda(cusolverDnCreate(&solver), "cusolverDnCreate");
  solver_ = {solver, [](cusolverDnHandle_t handle) { cusolverDnDestroy(handle); }};
  cusolverDnParams_t parameters = nullptr;
  check_cuda(cusolverDnCreateParams(&parameters), "cusolverDnCreateParams");
  parameters_ = {parameters, [](cusolverDnParams_t handle) { cusolverDnDestroyParams(handle); }};
  cudaStream_t express = nullptr;
  check_cuda(cudaStreamCreateWithPriority(&express, cudaStreamNonBlocking, -1),
             "cudaStreamCreateWithPriority");
  express_ = {express, [](cudaStream_t handle) { cudaStreamDestroy(handle); }};
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
  event_ = {event, [](cudaEvent_t handle) { cudaEventDestroy(handle); }};
  void* table = nullptr;
  check_cuda(cudaMalloc(&table, sizeof Addresses::of), "cudaMalloc");
  table_ = {table, [](void* block) { cudaFree(block); }};
  use(own_);
}

void CudaLibraries::use(cudaStream_t stream) {
  current_ = stream;
  check_cuda(cublasSetStream(blas(), stream), "cublasSetStream");
  check_cuda(cusolverDnSetStream(solver(), stream), "cusolverDnSetStream");
}

void CudaLibraries::set_urgent(bool is_urgent) {
  cudaStream_t from = current_;
  cudaStream_t to = is_urgent ? express_.get() : own_;
  if (from == to) return;
  use(to);
  check_cuda(cudaEventRecord(event_.get(), from), "cudaEventRecord");
  check_cuda(cudaStreamWaitEvent(to, event_.get(), 0), "cudaStreamWaitEvent");
}

void CudaLibraries::set_tensor_cores(bool uses_them) {
  if (std::exchange(uses_tensor_cores_, uses_them) == uses_them) return;
  check_cuda(cublasSetMathMode(blas(), uses_them ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH),
             "cublasSetMathMode");
}

std::shared_ptr<void> CudaLibraries::allocate(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status =
      cudaMallocFromPoolAsync(&memory, std::max<std::size_t>(bytes, 1), pool_.get(), current_);
  // The next launch must not find this error.
  if (status != cudaSuccess) cudaGetLastError();
  check_cuda(status, "cudaMallocFromPoolAsync");
  return {memory, [this](void* block) { cudaFreeAsync(block, current_); }};
}

}  // namespace orrery::linalg

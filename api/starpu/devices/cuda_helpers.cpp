// The functions of starpu_cuda.h.

#include "cuda/runtime.hpp"

#undef STARPU_DONT_INCLUDE_CUDA_HEADERS
#include <fmt/format.h>
#include <starpu_cuda.h>

#include <algorithm>
#include <cerrno>

#include "devices/cuda_accelerator.hpp"
#include "runtime/base.hpp"

using namespace orrery::starpu;
using orrery::devices::check;

namespace {

/// With no stream the copies have ended on return.
int copy_on(cudaStream_t stream, unsigned from_node, unsigned to_node,
            const std::function<void(cudaStream_t)>& enqueue) noexcept {
  return guarded([&] {
    if (stream != nullptr) {
      enqueue(stream);
      return -EAGAIN;
    }
    const unsigned node = std::max(from_node, to_node);
    const auto* device = dynamic_cast<CudaAccelerator*>(&accelerator_at(node));
    if (device == nullptr) fail(fmt::format("memory node {} is not a CUDA device's", node));
    device->copy_now(enqueue);
    return 0;
  });
}

}  // namespace

cudaStream_t starpu_cuda_get_local_stream() {
  return guarded([] {
    const CudaAccelerator* device = CudaAccelerator::local();
    return device != nullptr ? device->stream() : nullptr;
  });
}

const cudaDeviceProp* starpu_cuda_get_device_properties(unsigned worker) {
  return guarded([&] {
    const auto* device = dynamic_cast<CudaAccelerator*>(accelerator_of(static_cast<int>(worker)));
    if (device == nullptr) fail(fmt::format("worker {} is not a CUDA worker", static_cast<int>(worker)));
    return &device->properties();
  });
}

void starpu_cuda_set_device(unsigned device) {
  guarded([&] { check(orrery::devices::cudaSetDevice(static_cast<int>(device)), "cudaSetDevice"); });
}

int starpu_cuda_copy_async_sync(void* from, unsigned from_node, void* to, unsigned to_node, size_t bytes,
                                cudaStream_t stream, cudaMemcpyKind kind) {
  return copy_on(stream, from_node, to_node, [&](cudaStream_t on) {
    check(orrery::devices::cudaMemcpyAsync(to, from, bytes, kind, on), "cudaMemcpyAsync");
  });
}

int starpu_cuda_copy2d_async_sync(void* from, unsigned from_node, void* to, unsigned to_node,
                                  size_t row_bytes, size_t rows, size_t from_pitch, size_t to_pitch,
                                  cudaStream_t stream, cudaMemcpyKind kind) {
  return starpu_cuda_copy3d_async_sync(from, from_node, to, to_node, row_bytes, rows, from_pitch, to_pitch, 1,
                                       0, 0, stream, kind);
}

int starpu_cuda_copy3d_async_sync(void* from, unsigned from_node, void* to, unsigned to_node,
                                  size_t row_bytes, size_t rows, size_t from_pitch, size_t to_pitch,
                                  size_t planes, size_t from_plane_pitch, size_t to_plane_pitch,
                                  cudaStream_t stream, cudaMemcpyKind kind) {
  return copy_on(stream, from_node, to_node, [&](cudaStream_t on) {
    for (std::size_t plane = 0; plane < planes; ++plane) {
      check(orrery::devices::cudaMemcpy2DAsync(static_cast<std::byte*>(to) + plane * to_plane_pitch, to_pitch,
                                               static_cast<std::byte*>(from) + plane * from_plane_pitch,
                                               from_pitch, row_bytes, rows, kind, on),
            "cudaMemcpy2DAsync");
    }
  });
}

void starpu_cuda_report_error(const char* function, const char* file, int line, cudaError_t status) {
  fail(fmt::format("CUDA failed in {} ({}:{}): {} ({})", function, file, line,
                   orrery::devices::cudaGetErrorString(status), static_cast<int>(status)));
}

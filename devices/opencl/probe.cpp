#include "opencl/probe.hpp"

#include <utility>
#include <vector>

#include "opencl/programs.hpp"
#include "opencl/queue.hpp"
#include "timing.hpp"

namespace orrery::devices::opencl {
namespace {

/// OpenCL tells neither the width of a compute unit nor how much slower double precision is. The chains are
/// independent, and wide enough to fill a CPU's vector units.
constexpr const char* arithmetic = R"(
__kernel void multiply_add(__global float* sink, int rounds) {
  VECTOR a = get_global_id(0), b = a + 1, c = a + 2, d = a + 3;
  const VECTOR factor = 0.5f;
  for (int round = 0; round < rounds; ++round) {
    a = a * factor + factor;
    b = b * factor + factor;
    c = c * factor + factor;
    d = d * factor + factor;
  }
  const VECTOR sum = a + b + c + d;
  if (any(sum < 0)) *sink = sum.s0;
})";
constexpr double flops_per_round = 2 * 4 * 8;

constexpr std::size_t large = 8 << 20;

class Probe {
 public:
  Probe(cl_context context, cl_device_id device)
      : device_{device},
        programs_{context, device},
        buffer_{create("clCreateBuffer", clCreateBuffer, context, CL_MEM_READ_WRITE, 2 * large, nullptr)},
        queue_{context, device} {}

  double upload_seconds(std::size_t bytes) {
    const std::vector<std::byte> host(bytes);
    return seconds("clEnqueueWriteBuffer", clEnqueueWriteBuffer, buffer_.get(), CL_FALSE, 0, bytes,
                   host.data());
  }

  double memory_bytes_per_second() {
    return 2 * large /
           seconds("clEnqueueCopyBuffer", clEnqueueCopyBuffer, buffer_.get(), buffer_.get(), 0, large, large);
  }

  double kernel_seconds(bool in_double, int rounds) {
    const char* options = in_double ? "-DVECTOR=double8" : "-DVECTOR=float8";
    cl_kernel kernel = programs_.kernel(arithmetic, "multiply_add", options).handle.get();
    cl_mem sink = buffer_.get();
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&sink)), "clSetKernelArg");
    check(clSetKernelArg(kernel, 1, sizeof rounds, &rounds), "clSetKernelArg");
    const std::size_t items = work_items();
    return seconds("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel, kernel, 1, nullptr, &items, nullptr);
  }

  double flops_per_second(bool in_double) {
    constexpr double long_enough = 1e-3;
    constexpr int most_rounds = 1 << 20;
    // Fewer rounds would measure the latency of a launch, which on a busy host can pass for long enough.
    for (int rounds = 1 << 10;; rounds *= 4) {
      const double taken = kernel_seconds(in_double, rounds);
      if (taken >= long_enough || rounds == most_rounds) {
        return flops_per_round * rounds * static_cast<double>(work_items()) / taken;
      }
    }
  }

 private:
  std::size_t work_items() const {
    return std::size_t{1024} * property<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS);
  }

  template <class Enqueue, class... Arguments>
  double seconds(std::string_view call, Enqueue enqueue, Arguments... arguments) {
    return shortest_seconds([&] {
      check(enqueue(queue_.get(), arguments..., 0, nullptr, nullptr), call);
      check(clFinish(queue_.get()), "clFinish");
    });
  }

  cl_device_id device_;
  Programs programs_;
  Owned<cl_mem> buffer_;
  Queue queue_;
};

}  // namespace

core::Hardware probe(cl_context context, cl_device_id device, Worker worker) {
  Probe timed{context, device};
  const bool in_double = worker.double_precision;
  return {.worker = std::move(worker),
          .flops_per_second = timed.flops_per_second(in_double),
          .memory_bytes_per_second = timed.memory_bytes_per_second(),
          .task_latency = timed.kernel_seconds(in_double, 0),
          .link_bytes_per_second = large / timed.upload_seconds(large),
          .link_latency = timed.upload_seconds(8)};
}

}  // namespace orrery::devices::opencl

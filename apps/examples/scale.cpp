// One codelet with kernels for CPUs, CUDA and OpenCL. Each worker in turn scales the same vector, which
// Orrery moves between their memories.

#include <fmt/core.h>

#include <numeric>

#include <orrery/orrery.hpp>

#ifdef HAS_CUDA_KERNEL
#include "scale_cuda.hpp"
const orrery::Settings settings;
#else
constexpr auto scale_cuda = nullptr;
const orrery::Settings settings{.cuda = 0};
#endif

namespace {

using namespace orrery;

constexpr const char* opencl_source = R"(
  __kernel void scale(float factor, __global float* x, long first) { x[first + get_global_id(0)] *= factor; })";

constexpr Codelet<float, InOut<Vector<float>>> scale{
    .name = "scale",
    .cpu =
        [](float factor, auto x) {
          for (float& value : x) value *= factor;
        },
    .cuda = scale_cuda,
    .opencl = [](OpenClContext& context, float factor,
                 auto x) { context.kernel(opencl_source, "scale").launch({x.size}, factor, x.data); }};

}  // namespace

int main() {
  Runtime rt{mpi::world(), settings};
  const std::vector<Worker>& workers = rt.machine().workers;

  std::vector<float> values(100'000);
  std::iota(values.begin(), values.end(), 1.0F);
  std::vector<float> expected = values;
  const auto x = rt.borrow(std::span{values});  // With no owner, each rank has its own.

  for (int worker = 0; worker < std::ssize(workers); ++worker) {
    const float factor = worker % 2 == 0 ? 3 : 0.375;
    rt.submit(scale(factor, x), {.worker = worker});
    for (float& value : expected) value *= factor;
  }
  rt.wait();

  const auto ran_one = [](const WorkerStatistics& worker) { return worker.tasks == 1; };
  if (values != expected || !std::ranges::all_of(rt.statistics().workers, ran_one)) {
    fmt::print(stderr, "the vector was not scaled once by each worker\n");
    return 1;
  }
  for (const DeviceKind kind : {DeviceKind::cpu, DeviceKind::cuda, DeviceKind::opencl}) {
    fmt::print("rank {} ran on {} {} workers\n", rt.rank(), std::ranges::count(workers, kind, &Worker::kind),
               to_string(kind));
  }
}

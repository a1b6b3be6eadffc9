#include "backends/backends.hpp"

#include "cuda/cuda.hpp"
#include "opencl/opencl.hpp"

namespace orrery::devices {
namespace {

std::string advice_for_opencl(const Settings& settings, const Identities& taken) {
  return std::string{settings.opencl_cpu == 1 ? "" : "; CPU devices count only with ORRERY_OPENCL_CPU=1"} +
         (taken.empty() ? "" : "; CUDA's GPUs count only with ORRERY_CUDA=0");
}

}  // namespace

const std::vector<Backend>& backends() {
  // It is never destroyed, since a static of the program's may start a runtime at any time.
  static const auto& all = *new std::vector<Backend>{
      {DeviceKind::cuda, "CUDA", &Settings::cuda, "ORRERY_CUDA", find_cuda_devices, open_cuda_devices},
      {DeviceKind::opencl, "OpenCL", &Settings::opencl, "ORRERY_OPENCL", find_opencl_devices,
       open_opencl_devices, advice_for_opencl}};
  return all;
}

}  // namespace orrery::devices

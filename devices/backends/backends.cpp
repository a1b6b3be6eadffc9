#include "backends/backends.hpp"

#include "cuda/cuda.hpp"
#include "opencl/opencl.hpp"

namespace orrery::devices {
namespace {

std::vector<FoundDevice> find_for_cuda(const Settings& /*settings*/, const Backend::Identities& /*taken*/) {
  std::vector<FoundDevice> found;
  for (int ordinal = 0; const std::uint64_t identity : find_cuda_devices()) {
    found.push_back({identity, false, "CUDA device " + std::to_string(ordinal), ordinal});
    ++ordinal;
  }
  return found;
}

auto open_for_cuda(const std::vector<DeviceShare>& shares, const Settings& settings) {
  std::vector<std::unique_ptr<core::Device>> opened;
  opened.reserve(shares.size());
  for (const auto& [device, sharing_ranks] : shares) {
    opened.push_back(open_cuda_device(device.ordinal, sharing_ranks,
                                      settings.device_memory.value_or(SIZE_MAX), settings.streams));
  }
  return opened;
}

std::vector<FoundDevice> find_for_opencl(const Settings& settings, const Backend::Identities& taken) {
  std::vector<FoundDevice> found;
  for (const FoundOpenClDevice& device : find_opencl_devices(opencl_search(settings, !taken.empty())))
    found.push_back({device.identity, device.is_cpu, "an OpenCL GPU", 0, device.id});
  return found;
}

auto open_for_opencl(const std::vector<DeviceShare>& shares, const Settings& settings) {
  std::vector<OpenClShare> own;
  own.reserve(shares.size());
  for (const auto& [device, sharing_ranks] : shares)
    own.push_back({static_cast<_cl_device_id*>(device.handle), sharing_ranks});
  return open_opencl_devices(own, settings.device_memory.value_or(SIZE_MAX), settings.streams);
}

std::string advice_for_opencl(const Settings& settings, const Backend::Identities& taken) {
  return std::string{settings.opencl_cpu == 1 ? "" : "; CPU devices count only with ORRERY_OPENCL_CPU=1"} +
         (taken.empty() ? "" : "; CUDA's GPUs count only with ORRERY_CUDA=0");
}

}  // namespace

const std::vector<Backend>& backends() {
  // It is never destroyed, since a static of the program's may start a runtime at any time.
  static const auto& all = *new std::vector<Backend>{
      {DeviceKind::cuda, "CUDA", &Settings::cuda, "ORRERY_CUDA", find_for_cuda, open_for_cuda},
      {DeviceKind::opencl, "OpenCL", &Settings::opencl, "ORRERY_OPENCL", find_for_opencl, open_for_opencl,
       advice_for_opencl}};
  return all;
}

}  // namespace orrery::devices

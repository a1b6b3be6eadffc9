#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <orrery/settings.hpp>

#include "device/device.hpp"

struct _cl_device_id;  // NOLINT(readability-identifier-naming): what a cl_device_id points to.

namespace orrery::devices {

/// The devices that are wanted besides all others. Drivers that have only unwanted ones are left alone.
struct OpenClSearch {
  bool cpus = false;
  bool nvidia_gpus = true;
};

/// NVIDIA's GPUs are CUDA's wherever it works. Whoever turns CUDA off wants none of them, unless they also
/// ask for OpenCL devices.
inline OpenClSearch opencl_search(const Settings& settings, bool cuda_has_gpus) {
  return {settings.opencl_cpu == 1, settings.cuda == 0 ? settings.opencl.has_value() : !cuda_has_gpus};
}

struct FoundOpenClDevice {
  _cl_device_id* id = nullptr;
  /// Ranks agree on it. Where the device has a UUID, it is the number that `find_cuda_devices` gives.
  std::uint64_t identity = 0;
  bool is_cpu = false;
};

/// Empty without a platform or OpenCL support. A device is listed once for each platform that offers it.
std::vector<FoundOpenClDevice> find_opencl_devices(OpenClSearch search);

struct OpenClShare {
  _cl_device_id* id = nullptr;
  int sharing_ranks = 1;
};

/// Takes this rank's part of each device's memory as its budget, within `memory_limit`. Devices of one
/// platform reach each other. Throws Error.
std::vector<std::unique_ptr<core::Device>> open_opencl_devices(const std::vector<OpenClShare>& shares,
                                                               std::size_t memory_limit,
                                                               std::optional<int> streams = std::nullopt);

}  // namespace orrery::devices

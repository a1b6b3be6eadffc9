#pragma once

#include "found_device.hpp"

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

// The OpenCL back end; see `Backend`.

/// Empty without a platform or OpenCL support. A device is listed once for each platform that offers it. Its
/// handle is its `cl_device_id`. If it has a UUID, it has the same identity as under CUDA.
std::vector<FoundDevice> find_opencl_devices(const Settings& settings, const Identities& taken);
/// Devices of one platform reach each other.
OpenDevices open_opencl_devices(const std::vector<DeviceShare>& shares, const Settings& settings);

}  // namespace orrery::devices

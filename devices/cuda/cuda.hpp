#pragma once

#include "found_device.hpp"

namespace orrery::devices {

// The CUDA back end; see `Backend`.

/// The identities come from the UUIDs, so ranks that number their devices differently agree on them. Empty
/// without a GPU, a driver or CUDA support.
std::vector<FoundDevice> find_cuda_devices(const Settings& settings, const Identities& taken);
OpenDevices open_cuda_devices(const std::vector<DeviceShare>& shares, const Settings& settings);

}  // namespace orrery::devices

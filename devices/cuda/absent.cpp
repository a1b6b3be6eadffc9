// For a build without CUDA, which finds no device and so is asked to open none.

#include "cuda/cuda.hpp"

namespace orrery::devices {

std::vector<FoundDevice> find_cuda_devices(const Settings& /*settings*/, const Identities& /*taken*/) {
  return {};
}
OpenDevices open_cuda_devices(const std::vector<DeviceShare>& /*shares*/, const Settings& /*settings*/) {
  return {};
}

}  // namespace orrery::devices

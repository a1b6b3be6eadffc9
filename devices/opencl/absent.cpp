// For a build without OpenCL, which finds no device and so is asked to open none.

#include "opencl/opencl.hpp"

namespace orrery::devices {

std::vector<FoundDevice> find_opencl_devices(const Settings& /*settings*/, const Identities& /*taken*/) {
  return {};
}
OpenDevices open_opencl_devices(const std::vector<DeviceShare>& /*shares*/, const Settings& /*settings*/) {
  return {};
}

}  // namespace orrery::devices

// For a build without OpenCL.

#include <orrery/error.hpp>

#include "opencl/opencl.hpp"

namespace orrery::devices {

std::vector<FoundOpenClDevice> find_opencl_devices(OpenClSearch /*search*/) { return {}; }

std::vector<std::unique_ptr<core::Device>> open_opencl_devices(const std::vector<OpenClShare>& shares,
                                                               std::size_t /*memory_limit*/,
                                                               std::optional<int> /*streams*/) {
  if (!shares.empty()) throw Error{"this build has no OpenCL support"};
  return {};
}

}  // namespace orrery::devices

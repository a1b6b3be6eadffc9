#pragma once

#include <functional>

#include "found_device.hpp"

namespace orrery::devices {

/// One API through which accelerators are driven.
struct Backend {
  DeviceKind kind;
  const char* name;
  /// The setting for how many of its devices to use, and its variable.
  std::optional<int> Settings::* count;
  const char* variable;
  /// `taken` has the GPUs that earlier back ends have found. A device may be listed several times.
  std::function<std::vector<FoundDevice>(const Settings&, const Identities& taken)> find;
  /// Takes this rank's share of each device's memory as its budget. Throws Error.
  std::function<OpenDevices(const std::vector<DeviceShare>&, const Settings&)> open;
  /// What to add to the message that there are too few devices. May be empty.
  std::function<std::string(const Settings&, const Identities& taken)> advice;
};

/// A GPU that several can drive goes to the first. One that this build lacks finds nothing.
const std::vector<Backend>& backends();

}  // namespace orrery::devices

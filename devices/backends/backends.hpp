#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <orrery/settings.hpp>

#include "device/device.hpp"

namespace orrery::devices {

struct FoundDevice {
  /// The same on all ranks of the host, and for all back ends that see the device.
  std::uint64_t identity = 0;
  /// It computes on the host's own cores, so every rank may use it.
  bool is_cpu = false;
  /// For messages.
  std::string name;
  /// The back end's own ways to find it again.
  int ordinal = 0;
  void* handle = nullptr;
};

struct DeviceShare {
  FoundDevice device;
  int sharing_ranks = 1;
};

/// One API through which accelerators are driven.
struct Backend {
  using Identities = std::set<std::uint64_t>;

  DeviceKind kind;
  const char* name;
  /// The setting for how many of its devices to use, and its variable.
  std::optional<int> Settings::* count;
  const char* variable;
  /// `taken` has the GPUs that earlier back ends have found. A device may be listed several times.
  std::function<std::vector<FoundDevice>(const Settings&, const Identities& taken)> find;
  /// Takes this rank's share of each device's memory as its budget. Throws Error.
  std::function<std::vector<std::unique_ptr<core::Device>>(const std::vector<DeviceShare>&, const Settings&)>
      open;
  /// What to add to the message that there are too few devices. May be empty.
  std::function<std::string(const Settings&, const Identities& taken)> advice;
};

/// A GPU that several can drive goes to the first. One that this build lacks finds nothing.
const std::vector<Backend>& backends();

}  // namespace orrery::devices

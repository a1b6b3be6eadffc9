#pragma once

#include <set>

#include <orrery/settings.hpp>

#include "device/device.hpp"

namespace orrery::devices {

using Identities = std::set<std::uint64_t>;
using OpenDevices = std::vector<std::unique_ptr<core::Device>>;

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

}  // namespace orrery::devices

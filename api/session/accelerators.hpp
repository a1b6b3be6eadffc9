#pragma once

#include <map>

#include "backends/backends.hpp"
#include "engine/engine.hpp"
#include "resource_set.hpp"

namespace orrery::api {

/// A front end's own say in which accelerators a rank uses.
struct DeviceChoice {
  /// Asking for more accelerators than there are gives all of them, and no error.
  bool counts_are_limits = false;
  /// For programs that index arrays by a device's number. Later devices are not used.
  std::size_t most_of_a_kind = SIZE_MAX;
  /// For a kind with a list that is not empty: the positions of the devices to use, in that order, whatever
  /// other ranks use.
  std::map<DeviceKind, std::vector<unsigned>> listed;
  std::vector<devices::Backend> backends = devices::backends();
};

/// The accelerators that the settings let a rank use. No GPU is among them twice.
class Accelerators {
 public:
  /// Throws SettingError if the settings ask for more than there are, unless their counts are limits.
  Accelerators(Settings settings, DeviceChoice choice);

  /// What the other ranks of the host need to know, for each back end.
  std::vector<GpuView> views() const;
  /// One back end's GPUs for this rank, and then its CPU devices, which all the ranks of the host may use.
  std::vector<devices::DeviceShare> shares(std::size_t backend, const ResourceSet& resource_set,
                                           int ranks_on_host) const;
  /// In the order of the back ends. If a GPU is busy or broken, it is left out of this rank's view and the
  /// result is empty, so that the ranks can share out the host again. Throws Error if the settings ask for
  /// more than are left.
  std::optional<std::vector<core::EngineParts::Accelerator>> open(const ResourceSet& resource_set,
                                                                  int ranks_on_host);
  /// Which GPUs were left out, and why; empty if none was.
  const std::string& warning() const { return warning_; }

 private:
  struct Usable {
    devices::Backend backend;
    std::vector<devices::FoundDevice> gpus;
    std::optional<int> wanted_gpus;
    /// Only those that the rank is to use.
    std::vector<devices::FoundDevice> cpus;
  };

  void find(Usable& usable, devices::Identities& taken);
  void leave_out(Usable& usable, const devices::FoundDevice& gpu, const Error& cause);

  Settings settings_;
  DeviceChoice choice_;
  std::vector<Usable> usable_;
  std::string warning_;
};

}  // namespace orrery::api

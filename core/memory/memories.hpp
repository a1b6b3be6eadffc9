#pragma once

#include "memory/device_stager.hpp"

namespace orrery::core {

/// A rank's memories, and the parts that move data between them.
struct Memories {
  struct Wakers {
    std::function<void(DeviceId)> device;
    std::function<void()> spiller;
  };
  Memories(const std::vector<Device*>& accelerators, std::optional<std::size_t> host_limit,
           const Wakers& wake, bool is_predicted = false, const Domains& domains = {});

  /// Sets up a new datum's copies from its layout.
  void enrol(Datum& datum);
  /// For a new datum: its contents are in this block of the program's, on that accelerator.
  static void settle_on(Datum& datum, DeviceId device, std::byte* block);
  /// Call it when an `announced` node finishes.
  void withdraw(Node& node);
  /// The engine's own blocks on an accelerator, or else on the host.
  std::size_t bytes_in_use(std::optional<DeviceId> device) const {
    return device ? spaces[*device].pool().in_use() : host_memory.in_use();
  }
  /// The counters that concern memory.
  Statistics statistics();

  HostMemory host_memory;
  std::deque<MemorySpace> spaces;
  ReplicaDirectory directory;
  /// Null unless the host's memory has a limit.
  std::unique_ptr<Spill> spill;
  HostStager host;
  std::deque<DeviceStager> devices;
};

}  // namespace orrery::core

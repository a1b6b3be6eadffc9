#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sharing.hpp"

struct hwloc_topology;

namespace orrery::devices {

/// The host as hwloc sees it, within the process's CPU mask. A core goes by the operating system's number of
/// its first hardware thread in that mask.
class Topology {
 public:
  /// `synthetic` is an hwloc description to use instead of the real host, such as "pack:2 core:4 pu:2".
  explicit Topology(const char* synthetic = nullptr);

  /// The same host, where each hardware thread counts as a core.
  Topology by_hardware_thread() const;

  /// The cores in the mask, neighbours together.
  const Items& cores() const { return cores_; }
  /// The cores that the process could use if it had no mask.
  int allowed_cores() const { return allowed_cores_; }
  std::string cpu_model() const;
  /// Within the control group's limit.
  std::size_t memory() const;
  /// How many cores' worth of time the control group may use.
  static std::optional<int> cpu_quota();

  /// The operating system's number of the NUMA domain that the core is in.
  unsigned domain_of(std::uint64_t core) const;
  /// Likewise for a device at that PCI address, if the host tells.
  static std::optional<unsigned> domain_at(const std::string& bus_address);
  /// A function that asks for the pages of a block to be in that domain, as far as it has room.
  std::function<void(std::byte* block, std::size_t bytes)> memory_binder(unsigned domain) const;

  /// The hardware threads of these cores, such as "0-3,8-11".
  std::string describe(const Items& cores) const;
  /// A function that confines its caller's thread to these cores.
  std::function<void()> binder(const Items& cores) const;

 private:
  void list_cores();

  std::shared_ptr<hwloc_topology> topology_;
  /// The level of hwloc's tree whose objects count as cores.
  int depth_ = 0;
  Items cores_;
  int allowed_cores_ = 0;
};

}  // namespace orrery::devices

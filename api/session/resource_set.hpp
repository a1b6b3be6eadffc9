#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sharing.hpp"

namespace orrery::api {

/// The GPUs that a rank can drive through one API.
struct GpuView {
  devices::Items visible;
  std::optional<int> wanted;
};

/// What one rank can see of its host.
struct HostView {
  devices::Items cores;
  /// For each back end.
  std::vector<GpuView> gpus;
  bool shares_gpus = true;
};

/// One rank's part of its host.
struct ResourceSet {
  devices::Items cores;
  /// Some other rank has one of these cores too.
  bool shares_cores = false;
  struct Gpu {
    int ordinal;        ///< In `GpuView::visible`.
    int sharing_ranks;  ///< Through any back end.
    bool operator==(const Gpu&) const = default;
  };
  /// For each back end.
  std::vector<std::vector<Gpu>> gpus;
  /// The same for ranks of the host that have the same GPUs; 0 with none.
  std::uint64_t gpu_identity = 0;
};

/// Every rank of the host computes the same division from the same views. A rank that asks for more GPUs than
/// its share also takes others that it can see.
ResourceSet allot(const std::vector<HostView>& host, std::size_t me);

/// What to tell the user if mpirun has bound ranks to one core each, and left others idle.
std::optional<std::string> binding_advice(const std::vector<HostView>& host, int allowed_cores,
                                          int launched_on_host);

/// What to tell the user if the host has more ranks than cores for them. `quota` is the control group's, in
/// cores.
std::optional<std::string> crowding_advice(const std::vector<HostView>& host, std::optional<int> quota);

/// The cores on which each thread may run.
struct CpuAffinity {
  std::vector<devices::Items> cpu_workers;
  std::vector<devices::Items> accelerators;
};

/// Where a rank's cores and accelerators lie, by the numbers of NUMA domains.
struct Locality {
  std::function<unsigned(std::uint64_t core)> of_core = [](std::uint64_t /*core*/) { return 0U; };
  /// For each accelerator, as far as they are known.
  std::vector<std::optional<unsigned>> of_accelerators;
};

/// Threads get a core each when they fill the resource set exactly. Otherwise each floats within one domain
/// of it, or within `mask` if they outnumber it. An accelerator's thread goes to the accelerator's domain.
CpuAffinity seat(const ResourceSet& resource_set, const devices::Items& mask, int cpus, int accelerators,
                 const Locality& locality = {});

/// Each thread gets the core at the next of these positions, the accelerators' first. Both lists wrap around.
CpuAffinity seat_as_listed(const std::vector<unsigned>& positions, const devices::Items& cores, int cpus,
                           int accelerators);

/// Each accelerator's thread takes a core, unless that would leave no CPU worker.
int default_cpus(int cores, int accelerators);

}  // namespace orrery::api

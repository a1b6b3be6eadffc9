#include "cpu/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include <orrery/error.hpp>

#include "control_group.hpp"

namespace orrery::devices {
namespace {

using Bitmap = std::shared_ptr<hwloc_bitmap_s>;

Bitmap make_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

Bitmap threads_of(hwloc_topology_t topology, int depth, const Items& cores) {
  Bitmap threads = make_bitmap();
  for (const std::uint64_t core : cores) {
    hwloc_obj_t thread = hwloc_get_pu_obj_by_os_index(topology, static_cast<unsigned>(core));
    hwloc_obj_t whole = hwloc_get_ancestor_obj_by_depth(topology, depth, thread);
    hwloc_bitmap_or(threads.get(), threads.get(), whole->cpuset);
  }
  return threads;
}

}  // namespace

Topology::Topology(const char* synthetic) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw Error{"hwloc cannot start"};
  topology_ = {topology, hwloc_topology_destroy};
  if ((synthetic != nullptr && hwloc_topology_set_synthetic(topology, synthetic) != 0) ||
      hwloc_topology_load(topology) != 0) {
    throw Error{"hwloc cannot read this host's topology"};
  }
  allowed_cores_ = static_cast<int>(
      hwloc_get_nbobjs_by_depth(topology, hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE)));

  // hwloc leaves the process's mask out unless asked.
  const Bitmap mask = make_bitmap();
  if (hwloc_get_cpubind(topology, mask.get(), HWLOC_CPUBIND_PROCESS) == 0) {
    hwloc_topology_restrict(topology, mask.get(), 0);
  }
  depth_ = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  list_cores();
}

Topology Topology::by_hardware_thread() const {
  Topology finer = *this;
  finer.depth_ = hwloc_get_type_depth(topology_.get(), HWLOC_OBJ_PU);
  finer.list_cores();
  return finer;
}

void Topology::list_cores() {
  cores_.clear();
  hwloc_obj_t core = nullptr;
  while ((core = hwloc_get_next_obj_by_depth(topology_.get(), depth_, core)) != nullptr) {
    if (!hwloc_bitmap_iszero(core->cpuset)) cores_.push_back(hwloc_bitmap_first(core->cpuset));
  }
}

std::string Topology::cpu_model() const {
  hwloc_obj_t package = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_PACKAGE, 0);
  const char* model = package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  return model != nullptr ? model : "CPU";
}

std::size_t Topology::memory() const {
  const auto installed = static_cast<double>(hwloc_get_root_obj(topology_.get())->total_memory);
  return static_cast<std::size_t>(std::min(installed, core::read_group_limits().bytes.value_or(installed)));
}

std::optional<int> Topology::cpu_quota() {
  const auto quota = core::read_group_limits().cores;
  return quota ? std::optional{static_cast<int>(std::ceil(*quota))} : std::nullopt;
}

unsigned Topology::domain_of(std::uint64_t core) const {
  hwloc_obj_t thread = hwloc_get_pu_obj_by_os_index(topology_.get(), static_cast<unsigned>(core));
  return static_cast<unsigned>(std::max(hwloc_bitmap_first(thread->nodeset), 0));
}

std::optional<unsigned> Topology::domain_at(const std::string& bus_address) {
  int domain = -1;
  std::ifstream{"/sys/bus/pci/devices/" + bus_address + "/numa_node"} >> domain;
  return domain >= 0 ? std::optional<unsigned>{domain} : std::nullopt;
}

std::function<void(std::byte*, std::size_t)> Topology::memory_binder(unsigned domain) const {
  const Bitmap nodes = make_bitmap();
  hwloc_bitmap_only(nodes.get(), domain);
  // Without the strict flag, the domain is only preferred.
  return [topology = topology_, nodes](std::byte* block, std::size_t bytes) {
    hwloc_set_area_membind(topology.get(), block, bytes, nodes.get(), HWLOC_MEMBIND_BIND,
                           HWLOC_MEMBIND_BYNODESET);
  };
}

std::string Topology::describe(const Items& cores) const {
  const Bitmap threads = threads_of(topology_.get(), depth_, cores);
  std::string text(hwloc_bitmap_list_snprintf(nullptr, 0, threads.get()), '\0');
  hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, threads.get());
  return text;
}

std::function<void()> Topology::binder(const Items& cores) const {
  // A thread that cannot be bound still works, inside the mask that it inherited.
  return [topology = topology_, threads = threads_of(topology_.get(), depth_, cores)] {
    hwloc_set_cpubind(topology.get(), threads.get(), HWLOC_CPUBIND_THREAD);
  };
}

}  // namespace orrery::devices

// Memory nodes: the host, then one for each accelerator, then the disks.

#include <fmt/format.h>
#include <starpu.h>

#include <cerrno>
#include <cstdio>

#include "data/nodes.hpp"
#include "workers/roster.hpp"

using namespace orrery::starpu;

namespace {

unsigned first_disk() { return 1 + all_workers().size() - cpu_count(); }
int worker_on(unsigned accelerator_node) { return cpu_count() + static_cast<int>(accelerator_node) - 1; }

}  // namespace

unsigned starpu_memory_nodes_get_count() { return all_workers().empty() ? 0 : node_count(); }

starpu_node_kind starpu_node_get_kind(unsigned node) {
  if (node == STARPU_MAIN_RAM) return STARPU_CPU_RAM;
  if (node < first_disk()) return architecture(type_of(worker_at(worker_on(node)))).memory;
  return node < starpu_memory_nodes_get_count() ? STARPU_DISK_RAM : STARPU_UNUSED;
}

unsigned starpu_memory_node_get_ids_by_type(starpu_node_kind kind, unsigned* nodes, unsigned maxsize) {
  unsigned count = 0;
  for (unsigned node = 0; node < starpu_memory_nodes_get_count(); ++node) {
    if (starpu_node_get_kind(node) != kind) continue;
    if (count == maxsize) return -ERANGE;
    nodes[count++] = node;
  }
  return count;
}

unsigned starpu_memory_nodes_get_count_by_kind(starpu_node_kind kind) {
  unsigned count = 0;
  for (unsigned node = 0; node < starpu_memory_nodes_get_count(); ++node)
    count += starpu_node_get_kind(node) == kind ? 1 : 0;
  return count;
}

unsigned starpu_memory_nodes_get_numa_count() { return 1; }
int starpu_memory_nodes_numa_id_to_devid(int osid) { return osid >= 0 ? STARPU_MAIN_RAM : -1; }
int starpu_memory_nodes_numa_devid_to_id(unsigned id) { return id == STARPU_MAIN_RAM ? 0 : -1; }

int starpu_memory_node_get_devid(unsigned node) {
  switch (starpu_node_get_kind(node)) {
    case STARPU_CPU_RAM: return 0;
    case STARPU_DISK_RAM: return static_cast<int>(node - first_disk());
    case STARPU_UNUSED: fail(fmt::format("there is no memory node {}", node));
    default: return starpu_worker_get_devid(worker_on(node));
  }
}

int starpu_memory_node_get_name(unsigned node, char* name, size_t size) {
  const int number = starpu_memory_node_get_devid(node);
  const char* kind = node == STARPU_MAIN_RAM ? "NUMA" : "Disk";
  if (node != STARPU_MAIN_RAM && node < first_disk())
    kind = architecture(type_of(worker_at(worker_on(node)))).name;
  return std::snprintf(name, size, "%s %d", kind, number);
}

unsigned starpu_worker_get_memory_node(unsigned workerid) {
  const auto id = static_cast<int>(workerid);
  return starpu_worker_get_type(id) == STARPU_CPU_WORKER ? STARPU_MAIN_RAM : 1 + id - cpu_count();
}

unsigned starpu_worker_get_local_memory_node() { return starpu_worker_get_memory_node(here().worker); }

starpu_node_kind starpu_worker_get_memory_node_kind(starpu_worker_archtype type) {
  return architecture(type).memory;
}

starpu_worker_archtype starpu_memory_node_get_worker_archtype(starpu_node_kind kind) {
  const auto found = std::ranges::find(architectures(), kind, &Architecture::memory);
  if (found == architectures().end()) fail("no worker has that kind of memory");
  return found->type;
}

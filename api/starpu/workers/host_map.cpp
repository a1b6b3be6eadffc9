#include "workers/host_map.hpp"

#include <string_view>

#include "cpu/openmp_binding.hpp"
#include "runtime/instance.hpp"
#include "workers/roster.hpp"

namespace orrery::starpu {
namespace {

void grow(starpu_tree& tree, const hwloc_obj& object, starpu_tree* father) {
  starpu_tree_insert(&tree, static_cast<int>(object.logical_index), object.depth,
                     object.type == HWLOC_OBJ_PU ? 1 : 0, static_cast<int>(object.arity), father);
  starpu_tree_prepare_children(object.arity, &tree);
  for (unsigned child = 0; child < object.arity; ++child)
    grow(tree.nodes[child], *object.children[child], &tree);
}

}  // namespace

HostMap::HostMap() : topology_{nullptr, hwloc_topology_destroy} {
  const devices::WithoutOpenMpBinding unbound;
  hwloc_topology_t made = nullptr;
  if (hwloc_topology_init(&made) != 0) fail("hwloc cannot start");
  topology_.reset(made);
  if (hwloc_topology_load(made) != 0) fail("hwloc cannot read this host's topology");
  const Bitmap mask{hwloc_bitmap_alloc(), hwloc_bitmap_free};
  if (hwloc_get_cpubind(made, mask.get(), HWLOC_CPUBIND_PROCESS) == 0)
    hwloc_topology_restrict(made, mask.get(), 0);

  workers_on_.resize(hwloc_get_nbobjs_by_type(made, HWLOC_OBJ_PU));
  for (const int worker : workers_of(STARPU_ANY_WORKER)) seat(worker);
  grow(tree_, *hwloc_get_root_obj(made), nullptr);
}

HostMap::~HostMap() { starpu_tree_free(&tree_); }

void HostMap::seat(int worker) {
  const hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology());
  hwloc_cpuset_t own = cpusets_.emplace_back(hwloc_bitmap_alloc(), hwloc_bitmap_free).get();
  constexpr std::string_view prefix = "CPU ";
  if (const std::string& location = worker_at(worker).location; location.starts_with(prefix))
    hwloc_bitmap_list_sscanf(own, location.c_str() + prefix.size());
  hwloc_bitmap_and(own, own, all);
  if (hwloc_bitmap_iszero(own) != 0) hwloc_bitmap_copy(own, all);

  // The first hardware thread of each of its cores.
  std::vector<hwloc_obj_t> threads;
  for (hwloc_obj_t thread = nullptr; (thread = hwloc_get_next_obj_inside_cpuset_by_type(
                                          topology(), own, HWLOC_OBJ_PU, thread)) != nullptr;) {
    const bool shares_core = !threads.empty() && thread->parent == threads.back()->parent &&
                             thread->parent->type == HWLOC_OBJ_CORE;
    if (!shares_core) threads.push_back(thread);
  }
  bind_ids_.push_back(static_cast<int>(threads[worker % threads.size()]->logical_index));
  workers_on_[bind_ids_.back()].push_back(worker);
}

hwloc_obj_t HostMap::hardware_thread(int bind_id) const {
  return hwloc_get_obj_by_type(topology(), HWLOC_OBJ_PU, static_cast<unsigned>(bind_id));
}

hwloc_const_cpuset_t HostMap::cpuset(int worker) const {
  worker_at(worker);
  return cpusets_[worker].get();
}

int HostMap::bind_id(int worker) const {
  worker_at(worker);
  return bind_ids_[worker];
}

std::span<int> HostMap::workers_on(int bind_id) {
  return bind_id >= 0 && bind_id < bind_id_count() ? workers_on_[bind_id] : std::span<int>{};
}

HostMap& host_map() {
  return *guarded([] { return &part<HostMap>(); });
}

}  // namespace orrery::starpu

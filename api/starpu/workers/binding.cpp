// Where workers run, and the binding of the program's own threads.

#include <fmt/format.h>
#include <starpu.h>

#include <map>
#include <mutex>
#include <numeric>

#include "runtime/instance.hpp"
#include "support/messages.hpp"
#include "workers/host_map.hpp"
#include "workers/roster.hpp"

using namespace orrery::starpu;

namespace {

/// The hardware threads that the program's active threads have asked for, and the names of those bound there.
struct Claims {
  std::mutex mutex;
  std::map<int, std::string> names;
};

void bind_to(hwloc_const_cpuset_t cpuset) {
  // A thread that cannot be bound still works, inside the mask that it has.
  hwloc_set_cpubind(host_map().topology(), cpuset, HWLOC_CPUBIND_THREAD);
}

/// Returns who is active there already, if anyone.
std::string claim(int bind_id, const std::string& name) {
  if (const auto workers = host_map().workers_on(bind_id); !workers.empty())
    return worker_name(workers.front());
  auto& claims = part<Claims>();
  const std::scoped_lock lock{claims.mutex};
  std::string& holder = claims.names[bind_id];
  if (holder.empty()) holder = name;
  return holder != name ? holder : "";
}

void print_object(FILE* output, hwloc_obj& object, int indent) {
  std::string line =
      fmt::format("{:{}}{} {}", "", indent, hwloc_obj_type_string(object.type), object.logical_index);
  if (object.type == HWLOC_OBJ_PU) {
    for (const int worker : host_map().workers_on(static_cast<int>(object.logical_index)))
      (line += '\t') += worker_name(worker);
  }
  const bool is_shown = hwloc_obj_type_is_cache(object.type) == 0;
  if (is_shown) std::fprintf(output, "%s\n", line.c_str());
  for (unsigned child = 0; child < object.arity; ++child)
    print_object(output, *object.children[child], indent + (is_shown ? 2 : 0));
}

}  // namespace

hwloc_topology_t starpu_get_hwloc_topology() { return host_map().topology(); }
starpu_tree* starpu_workers_get_tree() { return &host_map().tree(); }
int starpu_worker_get_bindid(int workerid) { return host_map().bind_id(workerid); }
hwloc_cpuset_t starpu_worker_get_hwloc_cpuset(int workerid) {
  return hwloc_bitmap_dup(host_map().cpuset(workerid));
}

hwloc_obj_t starpu_worker_get_hwloc_obj(int workerid) {
  return host_map().hardware_thread(host_map().bind_id(workerid));
}

int starpu_get_pu_os_index(unsigned logical_index) {
  const hwloc_obj* thread = host_map().hardware_thread(static_cast<int>(logical_index));
  return thread != nullptr ? static_cast<int>(thread->os_index) : -1;
}

int starpu_cpu_os_index(int cpuid) { return starpu_get_pu_os_index(static_cast<unsigned>(cpuid)); }

int starpu_bindid_get_workerids(int bindid, int** workerids) {
  const auto workers = host_map().workers_on(bindid);
  *workerids = workers.data();
  return static_cast<int>(workers.size());
}

unsigned starpu_get_next_bindid(unsigned flags, unsigned* preferred, unsigned npreferred) {
  return guarded([&] {
    HostMap& map = host_map();
    std::vector<int> candidates(preferred, preferred + npreferred);
    candidates.resize(npreferred + map.bind_id_count());
    std::iota(candidates.begin() + npreferred, candidates.end(), 0);

    auto& claims = part<Claims>();
    const std::scoped_lock lock{claims.mutex};
    const auto found = std::ranges::find_if(candidates, [&](int bind_id) {
      return map.hardware_thread(bind_id) != nullptr && map.workers_on(bind_id).empty() &&
             !claims.names.contains(bind_id);
    });
    const int chosen = found != candidates.end() ? *found : candidates.back();
    if ((flags & STARPU_THREAD_ACTIVE) != 0) claims.names.try_emplace(chosen);
    return static_cast<unsigned>(chosen);
  });
}

void starpu_bind_thread_on_cpu(int cpuid) {
  HostMap& map = host_map();
  if (cpuid >= 0) bind_to(map.hardware_thread(cpuid % map.bind_id_count())->cpuset);
}

void starpu_sched_ctx_bind_current_thread_to_cpuid(unsigned cpuid) {
  starpu_bind_thread_on_cpu(static_cast<int>(cpuid));
}

void starpu_bind_thread_on_worker(unsigned workerid) {
  bind_to(host_map().cpuset(static_cast<int>(workerid)));
}
void starpu_bind_thread_on_main() { bind_to(hwloc_topology_get_topology_cpuset(host_map().topology())); }

int starpu_bind_thread_on(int cpuid, unsigned flags, const char* name) {
  starpu_bind_thread_on_cpu(cpuid);
  if (cpuid < 0 || (flags & STARPU_THREAD_ACTIVE) == 0) return 0;
  return guarded([&] {
    const std::string own = name != nullptr ? name : "unnamed";
    const std::string holder = claim(cpuid % host_map().bind_id_count(), own);
    if (holder.empty()) return 0;
    orrery::core::warn(fmt::format("thread '{}' shares hardware thread {} with '{}'", own, cpuid, holder));
    return -1;
  });
}

void starpu_topology_print(FILE* output) {
  guarded([&] { print_object(output, *hwloc_get_root_obj(host_map().topology()), 0); });
}

void starpu_display_bindings() { starpu_topology_print(stdout); }

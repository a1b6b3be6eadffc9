// Parallel workers: a context over all workers, and one nested in it for each team of cores.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <starpu_parallel_worker.h>

#include <cerrno>
#include <cstdarg>

#include "scheduling/context.hpp"
#include "scheduling/predefined.hpp"
#include "workers/host_map.hpp"
#include "workers/roster.hpp"

struct starpu_parallel_worker_config {
  unsigned context;
  std::vector<unsigned> teams;
};

namespace orrery::starpu {
namespace {

/// Teams of one kind.
struct Kind {
  int count = 1;
  int cores = 0;  ///< Of each; 0 for a share of those that the other kinds leave.
  ContextOptions options{.name = "parallel worker", .prepare_team = starpu_parallel_worker_openmp_prologue};
};

/// How to divide the cores under one object of the topology.
struct Division {
  /// With no kinds, all teams are like `usual`, and its count is 0 unless it was given.
  Kind usual{.count = 0};
  std::vector<Kind> kinds;
  int least = 0;
  int most = 0;
  bool prefers_few = false;
  bool is_even = false;
};

struct Request {
  starpu_sched_policy* policy = &predefined_policy("");
  Division usual;
  /// For the first objects, one each.
  std::vector<Division> special;
};

Request read_request(va_list arguments) {
  Request request;
  Division* division = &request.usual;
  Kind* kind = &division->usual;
  while (const int key = va_arg(arguments, int)) {
    switch (key) {
      case STARPU_PARALLEL_WORKER_MIN_NB: division->least = va_arg(arguments, int); break;
      case STARPU_PARALLEL_WORKER_MAX_NB: division->most = va_arg(arguments, int); break;
      case STARPU_PARALLEL_WORKER_PREFERE_MIN: division->prefers_few = va_arg(arguments, int) != 0; break;
      case STARPU_PARALLEL_WORKER_KEEP_HOMOGENEOUS: division->is_even = va_arg(arguments, int) != 0; break;
      case STARPU_PARALLEL_WORKER_NB: kind->count = va_arg(arguments, int); break;
      case STARPU_PARALLEL_WORKER_NCORES: kind->cores = va_arg(arguments, int); break;
      case STARPU_PARALLEL_WORKER_POLICY_NAME:
        if (const char* name = va_arg(arguments, const char*)) request.policy = &predefined_policy(name);
        break;
      case STARPU_PARALLEL_WORKER_POLICY_STRUCT:
        request.policy = va_arg(arguments, starpu_sched_policy*);
        break;
      case STARPU_PARALLEL_WORKER_CREATE_FUNC:
        kind->options.prepare_team = va_arg(arguments, void (*)(void*));
        break;
      case STARPU_PARALLEL_WORKER_CREATE_FUNC_ARG:
        kind->options.prepare_team_argument = va_arg(arguments, void*);
        break;
      case STARPU_PARALLEL_WORKER_AWAKE_WORKERS: kind->options.has_awake_workers = true; break;
      case 1: break;  // That flag needs no value, but may be given one.
      case STARPU_PARALLEL_WORKER_TYPE:
        kind->options.prepare_team = va_arg(arguments, int) == STARPU_PARALLEL_WORKER_GNU_OPENMP_MKL
                                         ? starpu_parallel_worker_gnu_openmp_mkl_prologue
                                         : starpu_parallel_worker_openmp_prologue;
        break;
      case STARPU_PARALLEL_WORKER_PARTITION_ONE:
        division = &request.special.emplace_back(
            Division{.usual = {.count = 0, .options = request.usual.usual.options}});
        kind = &division->usual;
        break;
      case STARPU_PARALLEL_WORKER_NEW:
        kind = &division->kinds.emplace_back(Kind{.options = division->usual.options});
        break;
      default: fail(fmt::format("parallel workers have no argument {}: the list must end with 0", key));
    }
  }
  return request;
}

/// Within the division's bounds, the number of teams that leaves the fewest cores over.
int count_teams(const Division& division, int cores) {
  if (division.usual.count > 0) return division.usual.count;
  if (division.usual.cores > 0) return std::max(cores / division.usual.cores, 1);
  const int least = std::clamp(division.least, 1, cores);
  int best = least;
  for (int count = least + 1; count <= std::min(division.most, cores); ++count) {
    if (cores % count < cores % best || (cores % count == cores % best && !division.prefers_few))
      best = count;
  }
  return best;
}

/// Cores that no team gets stay plain workers.
void form_teams(starpu_parallel_worker_config& config, const Division& division, std::span<const int> cores) {
  std::vector<Kind> kinds = division.kinds;
  if (kinds.empty())
    kinds.emplace_back(division.usual).count = count_teams(division, static_cast<int>(cores.size()));
  int spare = static_cast<int>(cores.size());
  int sharers = 0;
  for (const Kind& kind : kinds) kind.cores > 0 ? spare -= kind.count* kind.cores : sharers += kind.count;
  if (division.is_even && sharers > 0 && spare >= sharers) spare -= spare % sharers;

  for (Kind& kind : kinds) {
    kind.options.parent = config.context;
    for (int team = 0; team < kind.count && !cores.empty(); ++team) {
      int size = kind.cores;
      if (size <= 0) {
        size = std::max((spare + sharers - 1) / sharers, 1);
        spare -= size;
        --sharers;
      }
      const auto own = cores.first(std::min<std::size_t>(size, cores.size()));
      cores = cores.subspan(own.size());
      config.teams.push_back(create_context({own.begin(), own.end()}, kind.options).id);
    }
  }
}

/// The CPU workers under each object of that type that has any.
std::vector<std::vector<int>> cores_by(hwloc_obj_type_t level) {
  const HostMap& map = host_map();
  std::vector<int> left = workers_of(STARPU_CPU_WORKER);
  std::vector<std::vector<int>> sets;
  for (hwloc_obj_t object = nullptr;
       (object = hwloc_get_next_obj_by_type(map.topology(), level, object)) != nullptr;) {
    const auto inside = std::ranges::stable_partition(left, [&](int worker) {
      return hwloc_bitmap_isincluded(map.hardware_thread(map.bind_id(worker))->cpuset, object->cpuset) == 0;
    });
    if (!inside.empty()) sets.emplace_back(inside.begin(), inside.end());
    left.erase(inside.begin(), inside.end());
  }
  if (!left.empty()) sets.push_back(std::move(left));
  return sets;
}

starpu_parallel_worker_config* make_parallel_workers(hwloc_obj_type_t level, va_list arguments) {
  const Request request = read_request(arguments);
  if (cpu_count() == 0) return nullptr;
  auto* config = new starpu_parallel_worker_config{
      create_context(workers_of(STARPU_ANY_WORKER), {.name = "parallel workers", .policy = request.policy})
          .id};
  const auto sets = cores_by(level);
  for (std::size_t number = 0; number < sets.size(); ++number)
    form_teams(*config, number < request.special.size() ? request.special[number] : request.usual,
               sets[number]);
  starpu_sched_ctx_set_context(&config->context);
  return config;
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

// The API has an enumeration before the variable arguments. It is as wide as an int, so nothing is promoted.
static_assert(sizeof(hwloc_obj_type_t) == sizeof(int));
#pragma GCC diagnostic ignored "-Wvarargs"

starpu_parallel_worker_config* starpu_parallel_worker_init(hwloc_obj_type_t level, ...) {
  va_list arguments;
  va_start(arguments, level);
  auto* config = guarded([&] { return make_parallel_workers(level, arguments); });
  va_end(arguments);
  return config;
}

int starpu_parallel_worker_print(starpu_parallel_worker_config* config) {
  if (config == nullptr) return -EINVAL;
  guarded([&] {
    fmt::print("{} parallel worker{}\n", config->teams.size(), config->teams.size() == 1 ? "" : "s");
    for (const unsigned team : config->teams)
      fmt::print("\tcontext {}: CPU {}\n", team, fmt::join(context_at(team).workers(), ", "));
  });
  return 0;
}

int starpu_parallel_worker_shutdown(starpu_parallel_worker_config* config) {
  if (config == nullptr) return -EINVAL;
  starpu_task_wait_for_all_in_ctx(config->context);
  for (const unsigned team : config->teams) starpu_sched_ctx_delete(team);
  starpu_sched_ctx_delete(config->context);
  delete config;
  return 0;
}

// In version 1.3 the same object has another name.

struct starpu_cluster_machine* starpu_cluster_machine(hwloc_obj_type_t level, ...) {
  va_list arguments;
  va_start(arguments, level);
  auto* config = guarded([&] { return make_parallel_workers(level, arguments); });
  va_end(arguments);
  return reinterpret_cast<struct starpu_cluster_machine*>(config);
}

int starpu_cluster_print(struct starpu_cluster_machine* clusters) {
  return starpu_parallel_worker_print(reinterpret_cast<starpu_parallel_worker_config*>(clusters));
}

int starpu_uncluster_machine(struct starpu_cluster_machine* clusters) {
  return starpu_parallel_worker_shutdown(reinterpret_cast<starpu_parallel_worker_config*>(clusters));
}

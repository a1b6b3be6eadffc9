// Combined workers: named sets of CPU workers, whose ids follow those of the workers.

#include "scheduling/combined.hpp"

#include <cerrno>
#include <deque>
#include <map>
#include <mutex>

#include "catalogue.hpp"
#include "runtime/instance.hpp"
#include "scheduling/context.hpp"
#include "scheduling/predefined.hpp"
#include "workers/roster.hpp"

namespace orrery::starpu {
namespace {

struct FixedGroups {
  std::mutex mutex;
  std::map<std::pair<std::vector<int>, bool>, int> numbers;
};

struct Combined {
  /// The policies that widen tasks come with one of all CPU workers.
  Combined() {
    if (cpu_count() > 1 && widens_tasks(context_at(initial_context).policy))
      all.push_back(workers_of(STARPU_CPU_WORKER));
  }

  std::mutex mutex;
  std::deque<std::vector<int>> all;
};

int first_id() { return static_cast<int>(all_workers().size()); }

}  // namespace

int group_for(const std::vector<int>& workers, bool is_team) {
  auto& groups = part<FixedGroups>();
  const std::scoped_lock lock{groups.mutex};
  const auto [entry, is_new] = groups.numbers.try_emplace({workers, is_team});
  if (is_new) {
    Members members{.workers = workers};
    if (is_team) members.teams.push_back(workers);
    entry->second = session().groups().add(policies::find_policy("prio", {}), members);
  }
  return entry->second;
}

const std::vector<int>* members_of_combined(int id) {
  if (id < first_id()) return nullptr;
  auto& combined = part<Combined>();
  const std::scoped_lock lock{combined.mutex};
  return id - first_id() < std::ssize(combined.all) ? &combined.all[id - first_id()] : nullptr;
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

unsigned starpu_combined_worker_get_count() {
  if (running() == nullptr) return 0;
  auto& combined = part<Combined>();
  const std::scoped_lock lock{combined.mutex};
  return combined.all.size();
}

unsigned starpu_worker_is_combined_worker(int id) { return id >= first_id() ? 1 : 0; }
int starpu_combined_worker_get_size() { return here().team; }
int starpu_combined_worker_get_rank() { return here().member; }

int starpu_combined_worker_get_id() {
  const starpu_task* task = current_task();
  if (task != nullptr && task->execute_on_a_specific_worker != 0) return static_cast<int>(task->workerid);
  const std::vector<int>* widest = here().team > 1 ? members_of_combined(first_id()) : nullptr;
  return widest != nullptr && here().team == cpu_count() && std::ssize(*widest) == here().team
             ? first_id()
             : here().worker;
}

int starpu_combined_worker_assign_workerid(int nworkers, int workerid_array[]) {
  return guarded([&] {
    std::vector<int> workers{workerid_array, workerid_array + std::max(nworkers, 0)};
    std::ranges::sort(workers);
    if (workers.empty() || workers.front() < 0 || workers.back() >= cpu_count() ||
        std::ranges::adjacent_find(workers) != workers.end())
      return -EINVAL;
    auto& combined = part<Combined>();
    const std::scoped_lock lock{combined.mutex};
    combined.all.push_back(std::move(workers));
    return first_id() + static_cast<int>(combined.all.size()) - 1;
  });
}

int starpu_combined_worker_get_description(int workerid, int* worker_size, int** combined_workerid) {
  const std::vector<int>* members = members_of_combined(workerid);
  if (members == nullptr) return -EINVAL;
  if (worker_size != nullptr) *worker_size = static_cast<int>(members->size());
  if (combined_workerid != nullptr) *combined_workerid = const_cast<int*>(members->data());
  return 0;
}

int starpu_combined_worker_can_execute_task(unsigned workerid, starpu_task* task, unsigned nimpl) {
  const std::vector<int>* members = members_of_combined(static_cast<int>(workerid));
  if (members == nullptr) return starpu_worker_can_execute_task(workerid, task, nimpl);
  const bool fits = task->cl != nullptr && task->cl->type != STARPU_SEQ &&
                    std::ssize(*members) <= task->cl->max_parallelism;
  return fits ? starpu_worker_can_execute_task(members->front(), task, nimpl) : 0;
}

#include "scheduling/context.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "buckets.hpp"
#include "catalogue.hpp"
#include "runtime/instance.hpp"
#include "scheduling/hooks.hpp"
#include "workers/roster.hpp"

namespace orrery::starpu {
namespace {

thread_local unsigned chosen_id = no_context;
thread_local std::uint64_t chosen_generation = 0;

bool has(const std::vector<int>& workers, int worker) { return std::ranges::count(workers, worker) != 0; }

core::Groups& groups() { return session().groups(); }

core::MakePolicy policy_maker(Context& context) {
  if (context.program_policy() != nullptr) return program_policy_maker(context);
  if (context.bucket_plan) {
    return [plan = *context.bucket_plan](const core::PolicyContext& given) {
      return std::make_unique<policies::Buckets>(plan, given);
    };
  }
  const char* name = context.policy != nullptr ? context.policy->policy_name : "prio";
  return policies::find_policy(orrery_policy_for(name).value_or(name), {});
}

}  // namespace

Members Context::members() const {
  const std::scoped_lock lock{members_mutex_};
  return members_;
}

bool Context::contains(int worker) const {
  const std::scoped_lock lock{members_mutex_};
  return has(members_.workers, worker);
}

std::vector<int> Context::cores() const {
  std::vector<int> ids = workers();
  std::erase_if(ids, [cpus = cpu_count()](int worker) { return worker >= cpus; });
  return ids;
}

void Context::set_workers(std::vector<int> ids) {
  {
    const std::scoped_lock lock{members_mutex_};
    members_ = {.workers = std::move(ids)};
  }
  is_team_prepared = false;
  regroup();
  if (parent == no_context || !contexts().all[parent].is_open()) return;
  Context& outer = context_at(parent);
  outer.regroup();
  if (outer.group < 0) outer.open_group();
}

void Context::regroup() {
  Members next{.workers = workers()};
  std::vector<int> free = next.workers;
  const auto kind_of = [](const Context& team) {
    return team.has_awake_workers ? Teams::awake : Teams::asleep;
  };
  Teams kind = policy == nullptr ? kind_of(*this) : Teams::none;
  for (const Context* other : open_contexts()) {
    if (other != this && (other->parent != id || policy == nullptr)) continue;
    std::vector<int> cores = other->team();
    std::erase_if(cores, [&](int worker) { return std::erase(free, worker) == 0; });
    if (cores.empty()) continue;
    next.teams.push_back(std::move(cores));
    kind = kind_of(*other);
  }
  {
    const std::scoped_lock lock{members_mutex_};
    members_ = next;
  }
  teams = kind;
  if (program_policy() == nullptr) update_collection();
  if (group >= 0) groups()[core::GroupId{group}].set_members(next);
}

void Context::open_group() {
  const int old = group.exchange(groups().add(policy_maker(*this), members()));
  if (old >= 0) groups()[core::GroupId{old}].close();
}

void Context::close_group() {
  if (const int old = group.exchange(-1); old >= 0) groups()[core::GroupId{old}].close();
}

void Context::update_collection() {
  const Members now = members();
  const starpu_sched_policy* told = program_policy();

  std::vector<int> left{collection.workerids, collection.workerids + collection.nworkers};
  std::erase_if(left, [&](int worker) { return has(now.workers, worker); });
  if (told != nullptr && told->remove_workers != nullptr && !left.empty())
    told->remove_workers(id, left.data(), left.size());
  for (const int worker : left) collection.remove(&collection, worker);

  std::vector<int> joined;
  for (const int worker : now.workers) {
    if (collection.add(&collection, worker) >= 0) joined.push_back(worker);
    collection.is_master[worker] = 1;
  }
  for (const std::vector<int>& cores : now.teams) {
    for (const int follower : std::span{cores}.subspan(1)) collection.is_master[follower] = 0;
  }
  if (told != nullptr && told->add_workers != nullptr && !joined.empty())
    told->add_workers(id, joined.data(), joined.size());
}

Contexts& contexts() { return part<Contexts>(); }

Context& context_at(unsigned id) {
  if (id >= no_context || !contexts().all[id].is_open())
    fail(fmt::format("there is no scheduling context {}", id));
  return contexts().all[id];
}

Context& current_context() {
  const unsigned id = starpu_sched_ctx_get_context();
  return contexts().all[id != no_context ? id : initial_context];
}

std::vector<Context*> open_contexts() {
  std::vector<Context*> open;
  for (Context& context : contexts().all) {
    if (context.is_open()) open.push_back(&context);
  }
  return open;
}

Context* context_led_by(int worker, std::optional<unsigned> parent) {
  for (Context* context : open_contexts()) {
    if (parent && context->parent != *parent) continue;
    if (const std::vector<int> team = context->team(); !team.empty() && team.front() == worker)
      return context;
  }
  return nullptr;
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

// NOLINTNEXTLINE(readability-non-const-parameter)
void starpu_sched_ctx_set_context(unsigned* sched_ctx) {
  chosen_id = sched_ctx != nullptr ? *sched_ctx : no_context;
  if (chosen_id != no_context) chosen_generation = context_at(chosen_id).generation;
}

unsigned starpu_sched_ctx_get_context() {
  if (chosen_id == no_context || running() == nullptr) return no_context;
  return contexts().all[chosen_id].generation == chosen_generation ? chosen_id : no_context;
}

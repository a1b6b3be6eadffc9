// A task's way through its context.

#include <algorithm>
#include <utility>

#include "runtime/instance.hpp"
#include "scheduling/combined.hpp"
#include "scheduling/context.hpp"
#include "scheduling/hooks.hpp"
#include "scheduling/predefined.hpp"
#include "workers/roster.hpp"

namespace orrery::starpu {
namespace {

using detail::Parallelism;

bool can_run(starpu_task& task, int worker) {
  return starpu_worker_can_execute_task_first_impl(worker, &task, nullptr) != 0;
}

bool pin(starpu_task& task, detail::Task& untyped) {
  const auto id = static_cast<int>(task.workerid);
  if (const std::vector<int>* members = members_of_combined(id)) {
    if (!can_run(task, members->front())) return false;
    untyped.options.group = group_for(*members, true);
  } else {
    if (task.workerid >= all_workers().size() || !can_run(task, id)) return false;
    untyped.options.worker = id;
  }
  return true;
}

/// The engine takes all CPU workers to be alike, so a task that tells workers apart gets a group of those
/// that suit it. A program's policy is asked to see to that itself.
bool choose_group(starpu_task& task, detail::Task& untyped, const Context& context) {
  const int group = context.group;
  const bool is_choosy = task.workerids_len != 0 || task.cl->can_execute != nullptr;
  if (group < 0 && !is_choosy) return true;

  const std::vector<int> members = context.workers();
  std::vector<int> able = members;
  std::erase_if(able, [&](int worker) { return !can_run(task, worker); });
  if (able.empty() && !members.empty()) return false;
  if (group >= 0) untyped.options.group = group;
  if (!is_choosy || context.program_policy() != nullptr) return true;

  const auto is_core = [cpus = cpu_count()](int worker) { return worker < cpus; };
  const auto able_cores = std::ranges::count_if(able, is_core);
  const bool splits_cores =
      able_cores != std::ranges::count_if(members, is_core) && (able_cores != 0 || group >= 0);
  if (splits_cores || (task.workerids_len != 0 && able != members))
    untyped.options.group = group_for(able, false);
  return true;
}

void choose_width(const starpu_task& task, detail::Task& untyped, const Context& context) {
  const Context::Teams teams = context.teams;
  const bool is_parallel = untyped.parallelism != Parallelism::none;
  if (teams != Context::Teams::none && !is_parallel &&
      (context.policy == nullptr || task.possibly_parallel != 0))
    untyped.parallelism = teams == Context::Teams::awake ? Parallelism::spmd : Parallelism::fork_join;
  if (!is_parallel) return;

  const int most = std::max(task.cl->max_parallelism, 1);
  if (teams == Context::Teams::none && !widens_tasks(context.policy)) {
    untyped.options.width = 1;
  } else if (most < cpu_count()) {
    untyped.options.width = most;
  } else if (instance().conf.single_combined_worker > 0) {
    untyped.options.width = cpu_count();
  }
}

/// The program's policy of the task's context, if it has one.
const starpu_sched_policy* policy_to_tell(const starpu_task& task) {
  Contexts& table = contexts();
  if (!table.has_program_policy.load(std::memory_order_relaxed) || task.sched_ctx >= no_context)
    return nullptr;
  return table.all[task.sched_ctx].program_policy();
}

void prepare_team(starpu_task& task) {
  Context& team = context_at(starpu_sched_ctx_get_ctx_for_task(&task));
  if (team.prepare_team != nullptr && !team.is_team_prepared.exchange(true))
    team.prepare_team(team.prepare_team_argument);
}

/// The initial context has no count of its own, which would cost every task.
constinit std::atomic<std::int64_t> begun_elsewhere{0};
constinit std::atomic<std::int64_t> ended_elsewhere{0};

int tasks_in(const Context& context) {
  if (context.id != initial_context) return context.unfinished;
  // In this order, whatever changes between two reads adds to the result.
  std::int64_t count = -session().task_count().ended();
  count += ended_elsewhere;
  count -= begun_elsewhere;
  return static_cast<int>(count + session().task_count().begun());
}

}  // namespace

void note_submitted_elsewhere() { ++begun_elsewhere; }

bool enter_context(starpu_task& task, detail::Task& untyped) {
  Context& context = task.sched_ctx == no_context ? current_context() : context_at(task.sched_ctx);
  if (untyped.role == detail::Role::user) {
    if (task.execute_on_a_specific_worker != 0) {
      if (!pin(task, untyped)) return false;
    } else {
      if (!choose_group(task, untyped, context)) return false;
      choose_width(task, untyped, context);
    }
  }
  task.sched_ctx = context.id;
  if (context.id != initial_context) ++context.unfinished;
  if (const starpu_sched_policy* policy = context.program_policy();
      policy != nullptr && policy->submit_hook != nullptr)
    policy->submit_hook(&task);
  return true;
}

void leave_context(unsigned sched_ctx) {
  if (sched_ctx == initial_context || sched_ctx >= no_context) return;
  Context& context = contexts().all[sched_ctx];
  ++ended_elsewhere;
  if (--context.unfinished == 0 && context.is_closing) close_if_done(context);
}

bool meets_program_policy(const starpu_task& task) { return policy_to_tell(task) != nullptr; }

void before_kernel(starpu_task& task) {
  if (task.possibly_parallel != 0 && here().member == 0) prepare_team(task);
  const starpu_sched_policy* policy = policy_to_tell(task);
  if (policy == nullptr) return;
  if (task.execute_on_a_specific_worker != 0 && policy->push_task_notify != nullptr)
    policy->push_task_notify(&task, here().worker, static_cast<int>(task.workerid), task.sched_ctx);
  if (policy->pre_exec_hook != nullptr) policy->pre_exec_hook(&task, task.sched_ctx);
}

void after_kernel(starpu_task& task) {
  const starpu_sched_policy* policy = policy_to_tell(task);
  if (policy != nullptr && policy->post_exec_hook != nullptr) policy->post_exec_hook(&task, task.sched_ctx);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_task_wait_for_n_submitted_in_ctx(unsigned sched_ctx_id, unsigned n) {
  const Context& context = context_at(sched_ctx_id);
  wait_for_tasks("a wait for the tasks of a scheduling context",
                 [&] { return std::cmp_less_equal(tasks_in(context), n); });
  return 0;
}

int starpu_task_wait_for_all_in_ctx(unsigned sched_ctx_id) {
  return starpu_task_wait_for_n_submitted_in_ctx(sched_ctx_id, 0);
}

// A program's own `starpu_sched_policy`, as the policy of a group.

#include <algorithm>
#include <cerrno>
#include <deque>

#include "ready_tasks.hpp"
#include "runtime/instance.hpp"
#include "scheduling/context.hpp"
#include "scheduling/hooks.hpp"
#include "workers/locks.hpp"
#include "workers/roster.hpp"

namespace orrery::starpu {

using core::WorkerId;

/// It has a lock of its own, since a policy may also fill it from `do_schedule` or a hook.
class LocalQueues {
 public:
  void push(int worker, starpu_task& task, bool is_next) {
    const std::scoped_lock lock{mutex_};
    is_next ? queues_[worker].push_front(&task) : queues_[worker].push_back(&task);
  }

  starpu_task* pop(int worker) {
    const std::scoped_lock lock{mutex_};
    std::deque<starpu_task*>& queue = queues_[worker];
    if (queue.empty()) return nullptr;
    starpu_task* task = queue.front();
    queue.pop_front();
    return task;
  }

 private:
  std::mutex mutex_;
  std::vector<std::deque<starpu_task*>> queues_{all_workers().size()};
};

namespace {

/// The group wakes its workers after every push.
thread_local bool is_pushing = false;

class ProgramPolicy final : public api::FrontEndPolicy {
 public:
  ProgramPolicy(Context& context, const core::PolicyContext& given)
      : context_{context},
        methods_{*context.policy},
        local_queues_{context.local_queues},
        cpus_{given.cost_model.cpus()},
        wake_all_{given.wake_all} {}

  bool has_work(WorkerId /*worker*/) const override { return waiting_ != 0; }
  std::optional<std::string> withholder() const override {
    if (waiting_ == strays_.size()) return std::nullopt;
    return methods_.policy_name != nullptr ? methods_.policy_name : "";
  }

  void set_workers(const std::vector<WorkerId>& takers) override {
    outsiders_ = workers_of(STARPU_ANY_WORKER);
    for (const WorkerId worker : takers) std::erase(outsiders_, static_cast<int>(worker));
    context_.update_collection();
  }

  void add(core::TaskView view) override {
    ++waiting_;
    starpu_task& task = task_of(view);
    is_pushing = true;
    if (methods_.push_task(&task) != 0) strays_.push_back(&task);
    is_pushing = false;
  }

  core::TaskView take(WorkerId worker) override {
    starpu_task* task = waiting_ != 0 ? find(worker) : nullptr;
    if (task == nullptr) return {};
    --waiting_;
    return view_of(*task);
  }

 private:
  starpu_task* ask(int worker) {
    if (starpu_task* task = local_queues_->pop(worker)) return task;
    const Popping popping;
    starpu_task* task = methods_.pop_task != nullptr ? methods_.pop_task(context_.id) : nullptr;
    for (auto outsider = outsiders_.begin(); task == nullptr && outsider != outsiders_.end(); ++outsider)
      task = local_queues_->pop(*outsider);
    return task;
  }

  starpu_task* find(WorkerId worker) {
    const auto suits = [&](starpu_task* task) {
      return view_of(*task).may_run_on(worker, cpus_) &&
             starpu_worker_can_execute_task_first_impl(index(worker), task, nullptr) != 0;
    };
    if (const auto stray = std::ranges::find_if(strays_, suits); stray != strays_.end()) {
      starpu_task* task = *stray;
      strays_.erase(stray);
      return task;
    }
    while (starpu_task* task = ask(static_cast<int>(worker))) {
      if (suits(task)) return task;
      strays_.push_back(task);
      wake_all_();
    }
    return nullptr;
  }

  Context& context_;
  const starpu_sched_policy& methods_;
  std::shared_ptr<LocalQueues> local_queues_;
  std::size_t cpus_;
  std::function<void()> wake_all_;
  std::size_t waiting_ = 0;
  /// The workers that take no tasks here, so that others must empty their local queues.
  std::vector<int> outsiders_;
  /// Tasks that the policy refused, or gave to a worker that cannot run them.
  std::deque<starpu_task*> strays_;
};

/// Returns whether there was a worker to wake.
int wake(int worker) {
  if (is_pushing) return 1;
  bool is_woken = false;
  for (const Context& context : contexts().all) {
    const int group = context.group;
    if (group < 0 || !context.contains(worker)) continue;
    session().groups()[orrery::core::GroupId{group}].wake_all();
    is_woken = true;
  }
  return is_woken ? 1 : 0;
}

}  // namespace

std::shared_ptr<LocalQueues> make_local_queues() { return std::make_shared<LocalQueues>(); }

core::MakePolicy program_policy_maker(Context& context) {
  return [&context](const core::PolicyContext& given) {
    return std::make_unique<ProgramPolicy>(context, given);
  };
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_push_local_task(int workerid, starpu_task* task, int back) {
  worker_at(workerid);
  const Context& context = context_at(task->sched_ctx);
  if (context.program_policy() == nullptr) return -EINVAL;
  const int group = context.group;
  guarded([&] { context.local_queues->push(workerid, *task, back != 0); });
  if (!is_pushing) session().groups()[orrery::core::GroupId{group}].wake_all();
  return 0;
}

void starpu_wake_all_blocked_workers() {
  for (int worker = 0; worker < std::ssize(all_workers()); ++worker) wake(worker);
}

int starpu_wake_worker(int workerid) { return wake(workerid); }
int starpu_wake_worker_relax(int workerid) { return wake(workerid); }
int starpu_wake_worker_relax_light(int workerid) { return wake(workerid); }
int starpu_wake_worker_no_relax(int workerid) { return wake(workerid); }
int starpu_wake_worker_locked(int workerid) { return wake(workerid); }

void starpu_do_schedule() {
  if (!contexts().has_program_policy) return;
  const std::scoped_lock lock{contexts().mutex};
  for (const Context& context : contexts().all) {
    const starpu_sched_policy* policy = context.is_open() ? context.program_policy() : nullptr;
    if (policy == nullptr || policy->do_schedule == nullptr) continue;
    policy->do_schedule(context.id);
    session().groups()[orrery::core::GroupId{context.group}].wake_all();
  }
}

#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <vector>

#include "progress/event_count.hpp"
#include "scheduling/groups.hpp"
#include "scheduling/policy.hpp"
#include "scheduling/thread_team.hpp"

namespace orrery::core {

/// Takes ready tasks to workers and wakes them. Tasks go through the policy, except those that are pinned to
/// a worker, that name a group, or that come back after waiting for their data. Any thread may call it.
class Scheduler {
 public:
  Scheduler(const CostModel& cost_model, const MakePolicy& make_policy);
  const Policy::Traits& traits() const { return traits_; }

  void push(Node& task, WorkerId from);
  /// For a task that a CPU worker has taken once already.
  void resume(Node& task);
  Node* pop(WorkerId worker);
  bool has_work(WorkerId worker) const;
  bool adopt(Node& task, WorkerId worker);
  Node* take_back(const Policy::Suits& suits) { return is_paused() ? nullptr : policy_->take_back(suits); }
  /// Undoes `adopt`.
  void disown(Node& task, WorkerId worker) {
    if (traits_.watches_tasks && task.pinned == WorkerId::none) policy_->finished(task, worker);
  }
  /// No worker takes a task until every pause has ended. `end_pause` throws UsageError if there is none.
  void pause() { ++pauses_; }
  void end_pause();
  bool is_paused() const { return pauses_.load() != 0; }
  /// For idle workers: a sentence that blames the policy that has ready tasks, or nothing.
  std::string withheld() const;
  void finished(Node& task, WorkerId worker) {
    if (const GroupId group = group_of(task); group >= 0) return groups_[group].finished(task, worker);
    if (!traits_.watches_tasks || task.pinned != WorkerId::none) return;
    task.has_run = true;
    policy_->finished(task, worker);
  }

  /// For a parallel task that is ready to start on the host: settles its width, and unless that is 1, calls
  /// the workers that will start it, and returns true.
  bool call_thread_team(Node& task, WorkerId worker);
  std::optional<GangScheduler::Seat> join_thread_team(WorkerId worker);
  GangScheduler& gang_scheduler() { return gang_scheduler_; }
  Groups& groups() { return groups_; }
  const Groups& groups() const { return groups_; }

  /// Whether scheduling uses the task's times. For a task that says nothing of its work it does only if
  /// `times_all_`, or if the models have placed the task.
  bool is_modelled(const Node& task) const {
    return (times_all_ || task.flops != 0 || task.model || task.is_placed() || task.is_guess) &&
           task.role == detail::Role::user;
  }
  /// Otherwise a sample of its like will do, if they are brief.
  bool needs_every_time(const Node& task) const;
  /// These two are for modelled tasks: just before the kernel, and after it has succeeded.
  void choose_variant(Node& task, WorkerId worker) const;
  void record(const Node& task, WorkerId worker, double seconds) const;

  /// All CPU workers share one event count.
  EventCount& event_count(WorkerId worker) {
    return event_counts_[index(worker) < cpus_ ? 0 : index(worker) - cpus_ + 1];
  }

 private:
  class alignas(cache_line) Inbox {
   public:
    void push(Node& task);
    Node* pop();
    bool has_work() const { return filled_.load(); }

   private:
    std::atomic<bool> filled_{false};
    SpinLock lock_;
    NodeList tasks_;
  };

  Node* pop_in_turn(WorkerId worker);
  /// A CPU worker that has found something to do wakes another for what it leaves behind.
  void pass_on(WorkerId worker);
  void notify_all(Places places);

  const CostModel& cost_model_;
  std::size_t cpus_;
  std::deque<EventCount> event_counts_;
  std::vector<Inbox> pinned_;
  Inbox resumed_;
  GangScheduler gang_scheduler_;
  Groups groups_;
  std::unique_ptr<Policy> policy_;
  Policy::Traits traits_;
  bool times_all_;
  std::atomic<int> pauses_{0};
};

}  // namespace orrery::core

#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <vector>

#include "interfaces/policy.hpp"
#include "workers/bell.hpp"

namespace orrery::core {

/// Takes ready tasks to workers and wakes them. Tasks go through the policy, except those that are pinned to
/// a worker or that come back after waiting for their data. Any thread may call it.
class Scheduler {
 public:
  Scheduler(std::size_t workers, std::size_t cpus);
  void set_policy(std::unique_ptr<Policy> policy);
  const Policy& policy() const { return *policy_; }

  void push(Node& task, WorkerId from);
  /// For a task that a CPU worker has taken once already.
  void resume(Node& task);
  Node* pop(WorkerId worker);
  bool has_work(WorkerId worker) const;
  bool adopt(Node& task, WorkerId worker);
  bool watches(const Node& task) const { return watching_ && task.pinned == WorkerId::none; }
  void finished(const Node& task, WorkerId worker, std::optional<double> seconds);

  /// All CPU workers share one bell.
  Bell& bell(WorkerId worker) { return bells_[index(worker) < cpus_ ? 0 : index(worker) - cpus_ + 1]; }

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

  std::size_t cpus_;
  std::unique_ptr<Policy> policy_;
  bool watching_ = false;
  std::deque<Bell> bells_;
  std::vector<Inbox> pinned_;
  Inbox resumed_;
};

}  // namespace orrery::core

#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include <orrery/group.hpp>

#include "scheduling/policy.hpp"
#include "scheduling/thread_team.hpp"

namespace orrery::core {

/// A policy over a changing set of workers. Any thread may call it; one at a time calls the policy.
class Group {
 public:
  /// `wake` wakes all workers of these places.
  Group(const CostModel& cost_model, std::function<void(Places)> wake);

  /// Gives it a policy and no workers, unless it is in use.
  bool open(const MakePolicy& make_policy);
  /// No task may come after this, nor wait in it. The policy goes when the running ones have finished.
  void close();
  bool is_open() const { return is_open_.load(); }
  /// Tasks that no member can run wait for one that can. Throws UsageError, and then changes nothing.
  void set_members(const Members& members);
  /// Makes its workers ask the policy again. It takes no lock.
  void wake_all() { wake(~Places{0}); }

  // See `Scheduler`.
  void push(Node& task, WorkerId from);
  void resume(Node& task);
  Node* pop(WorkerId worker);
  bool has_work(WorkerId worker) const { return seats_[index(worker)].is_hopeful.load(); }
  void finished(Node& task, WorkerId worker);

  /// See `Policy`.
  std::optional<std::string> withholder();

  /// Settles the width of a parallel task that `worker` is about to start, and says who may run it.
  Invitation invite(Node& task, WorkerId worker);

 private:
  struct alignas(cache_line) Seat {
    /// Whether it is to ask for a task. It stops when it gets none.
    std::atomic<bool> is_hopeful{false};
    std::atomic<bool> takes_tasks{false};
    std::size_t unfinished = 0;
    std::vector<WorkerId> team;
  };

  void check(const Members& members) const;
  void place(Node& task, WorkerId from);
  Node* take(WorkerId worker);
  /// Wakes the members for which there may be a task.
  void raise_hopes();
  void wake(Places places);

  const CostModel& cost_model_;
  std::function<void(Places)> wake_;
  std::vector<Seat> seats_;
  std::atomic<bool> is_open_{false};

  std::mutex mutex_;
  std::unique_ptr<Policy> policy_;
  Policy::Traits traits_;
  Takers takers_;
  std::size_t unfinished_ = 0;
  NodeList unplaced_;
  NodeList resumed_;
  /// The widths that the policy has reckoned with, of the tasks that got another.
  std::unordered_map<const Node*, std::uint16_t> reckoned_widths_;
};

}  // namespace orrery::core

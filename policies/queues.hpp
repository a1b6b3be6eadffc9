#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "scheduling/policy.hpp"
#include "task_queue.hpp"

namespace orrery::policies {

/// Which task of a queue goes first.
enum class Order : std::uint8_t {
  oldest,
  priority,      ///< And among equals the oldest.
  nearest_data,  ///< Among the oldest few, the one with the least to copy.
};

enum class Stealing : std::uint8_t {
  none,  ///< The CPU workers then share one queue.
  /// From the nearest neighbours first, when a worker has nothing or they have something more urgent.
  nearest,
};

/// A queue for each worker, and one that all share. Any thread may call it.
class Queues {
 public:
  Queues(const core::CostModel& cost_model, Order order, Stealing stealing);

  const core::CostModel& cost_model() const { return cost_model_; }
  core::Places place(core::WorkerId worker) const { return place_of(worker, cpus_); }
  bool can_run(const core::Node& task, core::WorkerId worker) const {
    return worker != core::WorkerId::none && task.runs_on(place(worker) & served_);
  }
  /// The places whose workers take tasks, and the CPU workers among those.
  core::Places served() const { return served_; }
  core::Places everywhere() const { return everywhere_; }
  int cores() const { return cores_; }
  /// Not during another call.
  void set_takers(const core::Takers& takers);
  void drain(core::NodeList& tasks);
  /// A worker that can run the task. They take turns.
  core::WorkerId someone_for(const core::Node& task) const;
  int urgency(const core::Node& task) const { return order_ == Order::priority ? task.priority : 0; }
  /// Whether any queued task has ever been more or less urgent than another.
  bool is_prioritised() const { return prioritised_.load(std::memory_order_relaxed); }

  /// The worker must be able to run the task, or those behind it might never be seen.
  void push(core::Node& task, core::WorkerId worker) { push(task, of(worker)); }
  /// Into the shared queue, if every worker can run it.
  void share(core::Node& task);

  core::Node* pop(core::WorkerId worker);
  /// See `core::Policy::take_back`. It also tells for which worker the task was queued.
  std::pair<core::Node*, core::WorkerId> take_back(const core::Policy::Suits& suits);
  bool has_work(core::WorkerId worker) const;
  /// Roughly how many tasks `pop` could give.
  std::size_t waiting(core::WorkerId worker) const;
  TaskQueue& of(core::WorkerId worker) { return *sources_[index(worker)].front(); }

 private:
  void push(core::Node& task, TaskQueue& queue);
  core::Node* take(TaskQueue& queue, core::WorkerId worker) const;

  const core::CostModel& cost_model_;
  std::size_t cpus_;
  Order order_;
  core::Places everywhere_ = 0;
  core::Places served_ = ~core::Places{0};
  int cores_ = static_cast<int>(cpus_);
  /// The shared one is last.
  std::vector<TaskQueue> queues_;
  /// For each worker, those that it takes from, its own first.
  std::vector<std::vector<TaskQueue*>> sources_;
  /// For each worker, how many of those it looks through for the most urgent task: the nearest in its NUMA
  /// domain, and the shared one.
  std::vector<std::size_t> compared_;
  std::atomic<bool> prioritised_{false};
};

}  // namespace orrery::policies

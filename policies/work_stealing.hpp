#pragma once

#include <atomic>
#include <vector>

#include "interfaces/policy.hpp"
#include "task_queue.hpp"

namespace orrery::policies {

/// `lws`: a queue for each worker. A task goes to the worker that last wrote its output. A worker steals from
/// its nearest neighbours first, when it has nothing or they have something more urgent.
class WorkStealing final : public core::Policy {
 public:
  explicit WorkStealing(const core::PolicyContext& context);

  core::WorkerId push(core::Node& task, core::WorkerId from) override;
  core::Node* pop(core::WorkerId worker) override;
  bool has_work(core::WorkerId worker) const override;
  bool adopt(core::Node& task, core::WorkerId worker) override;
  std::size_t lookahead() const override { return 4; }

 private:
  bool can_run(const core::Node& task, core::WorkerId worker) const;
  /// The worker whose cache or memory probably has the task's output, or none.
  core::WorkerId home_of(const core::Node& task) const;

  std::size_t cpus_;
  std::vector<TaskQueue> queues_;
  /// For each worker, all the queues by distance, its own first.
  std::vector<std::vector<TaskQueue*>> nearest_;
  /// Until a task has a priority, no worker needs to look at the others' queues.
  std::atomic<bool> prioritised_{false};
};

}  // namespace orrery::policies

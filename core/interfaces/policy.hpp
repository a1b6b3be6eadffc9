#pragma once

#include <cstddef>
#include <functional>

#include "engine/forecast.hpp"
#include "graph/node.hpp"

namespace orrery::core {

/// What a policy may use. It all outlives the policy.
struct PolicyContext {
  const Forecast& forecast;
  std::function<void()> wake_all;
};

/// Decides which worker runs each ready task, and in what order. Any thread may call it.
class Policy {
 public:
  struct Traits {
    /// How many tasks an accelerator may hold beyond those issued, so that their data arrives in time.
    std::size_t lookahead = 4;
    /// Whether an accelerator runs those by priority, and not as it took them.
    bool by_priority = false;
    /// Whether all tasks are to be timed, and run by the variant that the models favour.
    bool uses_models = false;
    /// Whether it is told through `finished` of every task that it gave out.
    bool watches_tasks = false;
  };

  virtual ~Policy() = default;
  virtual Traits traits() const = 0;

  /// Queues a task that `from` (or no worker) made ready. Returns whom to wake, or `none` for any worker
  /// that can run it. All CPU workers are woken as one group, so each must be able to `pop` for the others,
  /// unless the policy wakes them all.
  virtual WorkerId push(Node& task, WorkerId from) = 0;
  virtual Node* pop(WorkerId worker) = 0;
  /// Whether `pop` may find something. It must read with sequential consistency, as `push` must write.
  virtual bool has_work(WorkerId worker) const = 0;

  /// Whether `worker` may take this successor of its own task directly, instead of a `push` and a `pop`.
  virtual bool adopt(Node& task, WorkerId worker) = 0;
  /// The cores for a parallel task that is about to start on CPU workers.
  virtual int width(Node& task) = 0;
  virtual void finished(Node& task, WorkerId worker) = 0;
};

}  // namespace orrery::core

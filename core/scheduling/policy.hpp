#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "node/node.hpp"
#include "scheduling/cost_model.hpp"

namespace orrery::core {

/// What a policy may use. It all outlives the policy.
struct PolicyContext {
  const CostModel& cost_model;
  std::function<void()> wake_all;
};

/// The workers that take a group's tasks.
struct Takers {
  std::vector<WorkerId> workers;  ///< In rising order.
  Places places = 0;
  int cores = 0;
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

  /// It is asked, under a lock of the policy's, about a task that waits for that worker among so many.
  using Suits = std::function<bool(const Node& task, WorkerId worker, std::size_t waiting)>;
  /// Gives up a waiting task that suits, as if it had never been pushed. It may look at only some tasks, or
  /// at none, and prefers those that would run last.
  virtual Node* take_back(const Suits& /*suits*/) { return nullptr; }

  /// For the report of a stall: the name of a program's own policy, if it has tasks that it has not given
  /// out.
  virtual std::optional<std::string> withholder() const { return std::nullopt; }

  /// For a group's policy, never during another call: only these workers `pop` from now on, and one of them
  /// can run each task that is pushed. Tasks that must be pushed anew go to `waiting`.
  virtual void set_takers(const Takers& takers, NodeList& waiting) = 0;
};

using MakePolicy = std::function<std::unique_ptr<Policy>(const PolicyContext&)>;

}  // namespace orrery::core

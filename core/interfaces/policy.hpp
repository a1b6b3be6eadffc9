#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "graph/node.hpp"
#include "interfaces/device.hpp"

namespace orrery::core {

class Coherence;

/// What a policy may look at. It all outlives the policy.
struct PolicyContext {
  std::span<const Hardware> workers;  ///< CPU workers first; accelerator `d` is worker `cpus + d`.
  std::size_t cpus;
  const Coherence* coherence;
};

/// Decides which worker runs each ready task, and in what order. Any thread may call it.
class Policy {
 public:
  virtual ~Policy() = default;

  /// Queues a task that `from` (or no worker) made ready. Returns whom to wake, or `none` for any worker
  /// that can run it. All CPU workers are woken as one group, so each must be able to `pop` for the others.
  virtual WorkerId push(Node& task, WorkerId from) = 0;
  virtual Node* pop(WorkerId worker) = 0;
  /// Whether `pop` may find something. It must read with sequential consistency, as `push` must write.
  virtual bool has_work(WorkerId worker) const = 0;

  /// Whether `worker` may take this successor of its own task directly, instead of a `push` and a `pop`.
  virtual bool adopt(Node& task, WorkerId worker) = 0;

  /// How many tasks an accelerator may hold beyond those issued, so that their data arrives in time.
  virtual std::size_t lookahead() const = 0;

  /// A policy that says yes is told through `finished` of every task that it gave out.
  virtual bool watches_tasks() const { return false; }
  /// `seconds` is absent if the task failed or was skipped.
  virtual void finished(const Node& /*task*/, WorkerId /*worker*/, std::optional<double> /*seconds*/) {}
};

}  // namespace orrery::core

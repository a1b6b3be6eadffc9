#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <orrery/export.hpp>
#include <orrery/machine.hpp>

namespace orrery {

namespace core {
struct Node;
class CostModel;
}  // namespace core
namespace policies {
class Custom;
}

/// A reference to a task whose predecessors have finished, as a `Policy` sees it. It is cheap to copy, and is
/// valid until `Policy::finished` returns for that task. A `worker` argument is an index into
/// `Machine::workers`.
class ORRERY_API ReadyTask {
 public:
  /// Returns the name of the task's codelet.
  std::string_view name() const;
  /// Returns the task's `TaskOptions::priority`. A higher value is more urgent.
  int priority() const;
  /// Returns the operation count that the codelet declares for the task, or 0 if it declares none.
  double flops() const;
  /// Returns a number that rises in the order of submission.
  std::uint64_t serial() const;

  /// Returns whether the worker can run the task. It returns false if there is no such worker.
  bool can_run(int worker) const;
  /// Returns the running time that the performance models predict on `worker`, with `width` cores. The result
  /// is infinite if the worker cannot run the task.
  /// @pre `width` is 1, unless the task is parallel and the worker is a CPU worker.
  double seconds(int worker, int width = 1) const;
  /// Returns the predicted time to copy the operands that are now missing from the worker's memory. The
  /// result is infinite if the worker cannot run the task.
  double transfer_seconds(int worker) const;

 private:
  friend class policies::Custom;
  ReadyTask(core::Node& node, const core::CostModel& cost_model) : node_{&node}, cost_model_{&cost_model} {}

  core::Node* node_;
  const core::CostModel* cost_model_;
};

/// The base class for a scheduling policy of the program's own. Register it through a `NamedPolicy`.
///
/// Any thread may call the policy, but only one does at a time, so the policy needs no locks. Its functions
/// must be brief, and must not throw or call the runtime. It never sees the runtime's internal tasks, or
/// tasks that have the `worker` option. Workers are identified by their indexes in `Machine::workers`.
class ORRERY_API Policy {
 public:
  virtual ~Policy() = default;

  /// Receives a task that has become ready. The policy must keep the task until it returns it from `pop`.
  /// @param task The ready task.
  /// @param from The worker that made the task ready by finishing its last predecessor, if there is one.
  virtual void push(ReadyTask task, std::optional<int> from) noexcept = 0;
  /// Chooses the next task for a worker that has room for one. If the worker cannot run the chosen task, the
  /// runtime passes the task to a worker that can, and prints one warning.
  /// @return A task that was pushed and has not been popped yet, or `std::nullopt`. A worker that gets no
  ///   task asks again after some task has been pushed, popped or finished.
  virtual std::optional<ReadyTask> pop(int worker) noexcept = 0;
  /// Tells the policy that a task has ended on a worker.
  virtual void finished(ReadyTask /*task*/, int /*worker*/) noexcept {}
  /// Returns the number of cores for a parallel task that has no `width` option and is about to start. The
  /// runtime clamps the result to between 1 and the number of CPU workers that the policy serves.
  virtual int width(ReadyTask /*task*/) noexcept { return 1; }
  /// Tells the policy of a group which workers call `pop` from now on. It is called when the group is added,
  /// and whenever it is changed. The span is valid only during the call.
  virtual void set_workers(std::span<const int> /*workers*/) noexcept {}
};

/// A factory for a `Policy`, with a name. Pass it to `Runtime::add_group`, or list it in
/// `Settings::policies`.
struct NamedPolicy {
  /// The name by which `Settings::policy` or `ORRERY_POLICY` selects it. It takes precedence over a built-in
  /// policy of the same name.
  std::string name;
  /// Makes the policy, given all the workers of the rank. The span is valid only during the call. If the
  /// result is null, the call that needed the policy throws `SettingError`.
  std::function<std::unique_ptr<Policy>(std::span<const Worker> workers)> make;
};

}  // namespace orrery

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

/// A task whose predecessors have finished. It is a small reference, valid until `Policy::finished` returns.
/// Workers go by their position in `Machine::workers`.
class ORRERY_API ReadyTask {
 public:
  std::string_view name() const;
  int priority() const;
  double flops() const;
  /// Rises in the order of submission.
  std::uint64_t serial() const;

  bool can_run(int worker) const;
  /// The models' prediction. Only a parallel task on CPU workers may have a `width` above 1.
  double seconds(int worker, int width = 1) const;
  /// For the copies that it would need there now.
  double transfer_seconds(int worker) const;

 private:
  friend class policies::Custom;
  ReadyTask(core::Node& node, const core::CostModel& cost_model) : node_{&node}, cost_model_{&cost_model} {}

  core::Node* node_;
  const core::CostModel* cost_model_;
};

/// A scheduling policy of the program's own. It is called by one thread at a time, so it needs no locks. It
/// must be brief, and must not call the runtime.
class ORRERY_API Policy {
 public:
  virtual ~Policy() = default;

  /// `from` is the worker whose task released this one, if any.
  virtual void push(ReadyTask task, std::optional<int> from) noexcept = 0;
  /// A task that the worker can run. One that gets none sleeps until some task is pushed, popped or finished.
  virtual std::optional<ReadyTask> pop(int worker) noexcept = 0;
  virtual void finished(ReadyTask /*task*/, int /*worker*/) noexcept {}
  /// The cores for a parallel task that names no width and is about to start.
  virtual int width(ReadyTask /*task*/) noexcept { return 1; }
  /// For a group's policy: only these workers call `pop` from now on. The span ends with the call.
  virtual void set_workers(std::span<const int> /*workers*/) noexcept {}
};

/// Adds a name to those that `ORRERY_POLICY` and `Settings::policy` may have.
struct NamedPolicy {
  std::string name;
  /// The span ends with the call.
  std::function<std::unique_ptr<Policy>(std::span<const Worker> workers)> make;
};

}  // namespace orrery

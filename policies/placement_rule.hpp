#pragma once

#include "queues.hpp"
#include "scheduling/policy.hpp"

namespace orrery::policies {

/// The part of a policy that says where a ready task waits. Any thread may call it.
class PlacementRule {
 public:
  explicit PlacementRule(Queues& queues) : queues_{queues} {}
  virtual ~PlacementRule() = default;

  /// See `core::Policy::push`.
  virtual core::WorkerId place(core::Node& task, core::WorkerId from) = 0;
  /// See `core::Policy::adopt`.
  virtual bool keeps(core::Node& /*task*/, core::WorkerId /*worker*/) { return false; }

  /// A task for a worker whose queues are empty.
  virtual core::Node* offer(core::WorkerId /*worker*/) { return nullptr; }
  /// It must hold if there is a task that only `offer` can give, and that no other worker would take.
  virtual bool has_offer(core::WorkerId /*worker*/) const { return false; }

  virtual bool uses_models() const { return false; }
  /// Called at least if it `uses_models`. Returns whether it has moved tasks between queues.
  virtual bool finished(const core::Node& /*task*/, core::WorkerId /*worker*/) { return false; }
  /// Gives up every waiting task, since the queues have other takers now.
  virtual void drain(core::NodeList& tasks) { queues_.drain(tasks); }

 protected:
  Queues& queues() const { return queues_; }
  const core::CostModel& cost_model() const { return queues_.cost_model(); }

 private:
  Queues& queues_;
};

}  // namespace orrery::policies

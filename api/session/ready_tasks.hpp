#pragma once

// What a front end may ask about a ready task of its own, and a policy that a front end supplies.

#include "flow/task_flow.hpp"
#include "node/task_view.hpp"
#include "scheduling/work.hpp"

namespace orrery::api {

/// The features by which the models know the task.
inline core::Work work_of(core::TaskView task) { return core::Work{task.node()}; }
/// Each worker that may run the task, with each variant that it may run.
std::vector<std::pair<std::size_t, int>> ways_to_run(const core::CostModel& cost_model, core::TaskView task);
/// Visits the nodes that wait for the task, the newest first, while they cannot become ready.
void visit_successors(TaskFlow& flow, core::TaskView task, const std::function<void(core::TaskView)>& visit);

/// A group's policy that sees tasks as views, and leaves no choice to the engine.
class FrontEndPolicy : public core::Policy {
 public:
  virtual void add(core::TaskView task) = 0;
  /// Empty if it has no task for that worker.
  virtual core::TaskView take(core::WorkerId worker) = 0;
  virtual void set_workers(const std::vector<core::WorkerId>& workers) = 0;

 private:
  Traits traits() const final { return {.lookahead = 1}; }
  core::WorkerId push(core::Node& task, core::WorkerId /*from*/) final {
    add(core::TaskView{task});
    return core::WorkerId::none;
  }
  core::Node* pop(core::WorkerId worker) final {
    const core::TaskView task = take(worker);
    return task ? &task.node() : nullptr;
  }
  bool adopt(core::Node& /*task*/, core::WorkerId /*worker*/) final { return false; }
  int width(core::Node& /*task*/) final { return 1; }
  void finished(core::Node& /*task*/, core::WorkerId /*worker*/) final {}
  void set_takers(const core::Takers& takers, core::NodeList& /*waiting*/) final {
    set_workers(takers.workers);
  }
};

}  // namespace orrery::api

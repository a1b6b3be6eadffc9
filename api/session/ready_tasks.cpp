#include "ready_tasks.hpp"

#include "scheduling/eligibility.hpp"

namespace orrery::api {

std::vector<std::pair<std::size_t, int>> ways_to_run(const core::CostModel& cost_model, core::TaskView task) {
  const core::Node& node = task.node();
  std::vector<std::pair<std::size_t, int>> ways;
  for (std::size_t number = 0; number < cost_model.workers().size(); ++number) {
    const auto id = static_cast<core::WorkerId>(number);
    const bool is_pinned_elsewhere = node.pinned > core::WorkerId::none && node.pinned != id;
    if (is_pinned_elsewhere || !task.may_run_on(id, cost_model.cpus())) continue;
    const Worker& worker = cost_model.workers()[number].worker;
    for (auto variant = core::next_variant(node, worker, 0); variant;
         variant = core::next_variant(node, worker, *variant + 1))
      ways.emplace_back(number, *variant);
  }
  return ways;
}

void visit_successors(TaskFlow& flow, core::TaskView task, const std::function<void(core::TaskView)>& visit) {
  const core::Node& node = task.node();
  core::Submission submission{flow.engine()};
  for (const core::Edge* edge = node.successors; edge != nullptr && edge != node.finished_mark();
       edge = edge->next)
    submission.while_blocked(*edge->successor, [&] { visit(core::TaskView{*edge->successor}); });
}

}  // namespace orrery::api

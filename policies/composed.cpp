#include "composed.hpp"

#include <algorithm>

namespace orrery::policies {
namespace {

int cores_of(const core::Node& task) { return std::max<int>(task.width, 1); }

}  // namespace

using core::Node;
using core::WorkerId;

Composed::Composed(const Recipe& recipe, const core::PolicyContext& context)
    : recipe_{recipe},
      wake_all_{context.wake_all},
      queues_{context.cost_model, recipe.order, recipe.stealing},
      rule_{recipe.make_rule(queues_)} {}

core::Policy::Traits Composed::traits() const {
  return {.lookahead = recipe_.lookahead,
          .by_priority = recipe_.order == Order::priority,
          .uses_models = rule_->uses_models(),
          .watches_tasks = rule_->uses_models() || recipe_.width != Width::one};
}

bool Composed::counts_cores(WorkerId worker) const {
  return recipe_.width != Width::one && index(worker) < queues_.cost_model().cpus();
}

Node* Composed::pop(WorkerId worker) {
  Node* task = queues_.pop(worker);
  if (task == nullptr) task = rule_->offer(worker);
  if (task != nullptr && counts_cores(worker)) busy_cores_ += cores_of(*task);
  return task;
}

bool Composed::has_work(WorkerId worker) const {
  return queues_.has_work(worker) || rule_->has_offer(worker);
}

bool Composed::adopt(Node& task, WorkerId worker) {
  return !counts_cores(worker) && rule_->keeps(task, worker);
}

int Composed::width(Node& task) {
  if (recipe_.width == Width::one) return 1;
  const int idle = queues_.cores() - busy_cores_;
  const int share = std::max(1, (1 + idle) / static_cast<int>(1 + queues_.waiting(WorkerId{0})));
  const int width =
      recipe_.width == Width::modelled ? modelled_width(queues_.cost_model(), task, share) : share;
  busy_cores_ += width - 1;
  return width;
}

Node* Composed::take_back(const Suits& suits) {
  const auto [task, worker] = queues_.take_back(suits);
  if (task != nullptr && rule_->finished(*task, worker)) wake_all_();
  return task;
}

void Composed::set_takers(const core::Takers& takers, core::NodeList& waiting) {
  queues_.set_takers(takers);
  rule_->drain(waiting);
}

void Composed::finished(Node& task, WorkerId worker) {
  if (counts_cores(worker)) busy_cores_ -= cores_of(task);
  if (rule_->finished(task, worker)) wake_all_();
}

}  // namespace orrery::policies

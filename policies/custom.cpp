#include "custom.hpp"

#include <fmt/format.h>

#include <utility>

#include <orrery/error.hpp>

#include "support/messages.hpp"

namespace orrery::policies {

using core::Node;
using core::WorkerId;

Custom::Custom(const NamedPolicy& named, const core::PolicyContext& context)
    : name_{named.name},
      wake_all_{context.wake_all},
      others_{context.cost_model, Order::priority, Stealing::none},
      hopeful_(context.cost_model.workers().size()) {
  std::vector<Worker> workers;
  for (const core::Hardware& hardware : context.cost_model.workers()) workers.push_back(hardware.worker);
  if (named.make) policy_ = named.make(workers);
  if (!policy_) throw SettingError{fmt::format("the policy {:?} was not made", name_)};
}

void Custom::raise_hopes() {
  for (std::atomic<bool>& hopeful : hopeful_) hopeful = true;
  wake_all_();
}

WorkerId Custom::push(Node& task, WorkerId from) {
  if (task.role != detail::Role::user) {
    others_.share(task);
    return WorkerId::none;
  }
  const std::scoped_lock lock{mutex_};
  ++kept_;
  policy_->push({task, others_.cost_model()},
                from != WorkerId::none ? std::optional{static_cast<int>(from)} : std::nullopt);
  raise_hopes();
  return WorkerId::none;
}

Node* Custom::pop(WorkerId worker) {
  if (Node* task = others_.pop(worker)) return task;
  if (!hopeful_[index(worker)]) return nullptr;
  const std::scoped_lock lock{mutex_};
  const std::optional<ReadyTask> given = policy_->pop(static_cast<int>(worker));
  if (!given) {
    hopeful_[index(worker)] = false;
    return nullptr;
  }
  --kept_;
  Node* task = given->node_;
  if (!others_.can_run(*task, worker)) {
    if (!std::exchange(has_warned_, true)) {
      core::warn(
          fmt::format("the policy {:?} gave task '{}' to worker {}, which cannot run it: using another",
                      name_, task->name, index(worker)));
    }
    others_.share(*std::exchange(task, nullptr));
  }
  raise_hopes();
  return task;
}

bool Custom::has_work(WorkerId worker) const { return hopeful_[index(worker)] || others_.has_work(worker); }

int Custom::width(Node& task) {
  const std::scoped_lock lock{mutex_};
  return policy_->width({task, others_.cost_model()});
}

void Custom::set_takers(const core::Takers& takers, core::NodeList& /*waiting*/) {
  others_.set_takers(takers);
  core::NodeList others;
  others_.drain(others);
  while (Node* task = others.pop()) others_.share(*task);

  std::vector<int> workers;
  workers.reserve(takers.workers.size());
  for (const WorkerId worker : takers.workers) workers.push_back(static_cast<int>(worker));
  policy_->set_workers(workers);
  raise_hopes();
}

void Custom::finished(Node& task, WorkerId worker) {
  if (task.role != detail::Role::user) return;
  const std::scoped_lock lock{mutex_};
  policy_->finished({task, others_.cost_model()}, static_cast<int>(worker));
  raise_hopes();
}

}  // namespace orrery::policies

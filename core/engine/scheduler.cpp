#include "engine/scheduler.hpp"

#include <mutex>

namespace orrery::core {

void Scheduler::Inbox::push(Node& task) {
  const std::scoped_lock lock{lock_};
  tasks_.push(task);
  filled_ = true;
}

Node* Scheduler::Inbox::pop() {
  if (!has_work()) return nullptr;
  const std::scoped_lock lock{lock_};
  Node* task = tasks_.pop();
  filled_ = tasks_.size != 0;
  return task;
}

Scheduler::Scheduler(std::size_t workers, std::size_t cpus)
    : cpus_{cpus}, bells_(1 + workers - cpus), pinned_(workers) {}

void Scheduler::set_policy(std::unique_ptr<Policy> policy) {
  policy_ = std::move(policy);
  watching_ = policy_->watches_tasks();
}

void Scheduler::push(Node& task, WorkerId from) {
  // Once queued, the task may run and be recycled.
  const Places places = task.places;
  if (const WorkerId pinned = task.pinned; pinned != WorkerId::none) {
    pinned_[index(pinned)].push(task);
    bell(pinned).ring_all();
  } else if (const WorkerId chosen = policy_->push(task, from); chosen != WorkerId::none) {
    bell(chosen).ring();
  } else {
    for (std::size_t place = 0; place < bells_.size(); ++place) {
      if ((places >> place & 1) != 0) bells_[place].ring();
    }
  }
}

void Scheduler::resume(Node& task) {
  if (task.pinned != WorkerId::none) return push(task, WorkerId::none);
  resumed_.push(task);
  bells_.front().ring();
}

Node* Scheduler::pop(WorkerId worker) {
  const bool is_cpu = index(worker) < cpus_;
  Node* task = pinned_[index(worker)].pop();
  if (task == nullptr && is_cpu) task = resumed_.pop();
  if (task == nullptr) task = policy_->pop(worker);
  if (task != nullptr && is_cpu && bells_.front().has_sleepers() &&
      (resumed_.has_work() || policy_->has_work(worker))) {
    bells_.front().ring();
  }
  return task;
}

bool Scheduler::has_work(WorkerId worker) const {
  return policy_->has_work(worker) || pinned_[index(worker)].has_work() ||
         (index(worker) < cpus_ && resumed_.has_work());
}

bool Scheduler::adopt(Node& task, WorkerId worker) {
  if (task.pinned != WorkerId::none) return task.pinned == worker;
  return task.runs_on(place_of(worker, cpus_)) && policy_->adopt(task, worker);
}

void Scheduler::finished(const Node& task, WorkerId worker, std::optional<double> seconds) {
  if (watches(task)) policy_->finished(task, worker, seconds);
}

}  // namespace orrery::core

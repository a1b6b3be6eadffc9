#include "scheduling/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include <orrery/error.hpp>

#include "scheduling/eligibility.hpp"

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

Scheduler::Scheduler(const Forecast& forecast, const MakePolicy& make_policy)
    : forecast_{forecast},
      cpus_{forecast.cpus()},
      bells_(1 + forecast.workers().size() - cpus_),
      pinned_(forecast.workers().size()),
      groups_{forecast, [this](Places places) { ring_all(places); }},
      policy_{make_policy({forecast, [this] { std::ranges::for_each(bells_, &Bell::ring_all); }})},
      traits_{policy_->traits()},
      times_all_{traits_.uses_models || forecast.estimator().calibration() == Calibration::forced} {}

void Scheduler::push(Node& task, WorkerId from) {
  // Once queued, the task may run and be recycled.
  const Places places = task.places;
  if (const WorkerId pinned = task.pinned; pinned != WorkerId::none) {
    if (const int group = group_of(task); group >= 0) return groups_[group].push(task, from);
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

void Scheduler::ring_all(Places places) {
  for (std::size_t place = 0; place < bells_.size(); ++place) {
    if ((places >> place & 1) != 0) bells_[place].ring_all();
  }
}

void Scheduler::resume(Node& task) {
  if (const int group = group_of(task); group >= 0) return groups_[group].resume(task);
  if (task.pinned != WorkerId::none) return push(task, WorkerId::none);
  resumed_.push(task);
  bells_.front().ring();
}

Node* Scheduler::pop(WorkerId worker) {
  if (is_paused()) return nullptr;
  const bool is_cpu = index(worker) < cpus_;
  Node* task = pinned_[index(worker)].pop();
  if (task == nullptr && is_cpu) task = resumed_.pop();
  if (task == nullptr) task = groups_.has_work(worker) ? pop_in_turn(worker) : policy_->pop(worker);
  if (task != nullptr && is_cpu) pass_on(worker);
  return task;
}

Node* Scheduler::pop_in_turn(WorkerId worker) {
  Node* task = groups_.pop_next(worker);
  if (task == nullptr) task = policy_->pop(worker);
  return task != nullptr ? task : groups_.pop_next(worker);
}

void Scheduler::pass_on(WorkerId worker) {
  if (bells_.front().has_sleepers() && (resumed_.has_work() || policy_->has_work(worker)))
    bells_.front().ring();
}

bool Scheduler::has_work(WorkerId worker) const {
  if (is_paused()) return index(worker) < cpus_ && muster_.is_calling(worker);
  return policy_->has_work(worker) || pinned_[index(worker)].has_work() || groups_.has_work(worker) ||
         (index(worker) < cpus_ && (resumed_.has_work() || muster_.is_calling(worker)));
}

bool Scheduler::adopt(Node& task, WorkerId worker) {
  if (is_paused()) return false;
  if (task.pinned != WorkerId::none) return task.pinned == worker;
  return task.runs_on(place_of(worker, cpus_)) && policy_->adopt(task, worker);
}

void Scheduler::end_pause() {
  if (!is_paused()) throw UsageError{"the runtime cannot resume, since it is not paused"};
  if (--pauses_ == 0) std::ranges::for_each(bells_, &Bell::ring_all);
}

std::string Scheduler::withheld() const {
  auto name = policy_->withholder();
  if (!name) name = groups_.withholder();
  if (!name || is_paused()) return {};
  return fmt::format("the policy {:?} keeps a ready task, and gives it to none of the idle workers", *name);
}

bool Scheduler::call_crew(Node& task, WorkerId worker) {
  Invitation invitation;
  if (const int group = group_of(task); group >= 0) invitation = groups_[group].invite(task, worker);
  if (task.width == 0) task.width = std::clamp(policy_->width(task), 1, static_cast<int>(cpus_));
  if (task.width == 1) return false;
  muster_.call(task, std::move(invitation));
  bells_.front().ring_all();
  return true;
}

std::optional<Muster::Seat> Scheduler::join_crew(WorkerId worker) {
  auto seat = muster_.join(worker);
  if (seat) pass_on(worker);
  return seat;
}

void Scheduler::choose_variant(Node& task, WorkerId worker) const {
  task.variant = times_all_ ? forecast_.choose_variant(task, worker)
                            : next_variant(task, forecast_.workers()[index(worker)].worker, 0).value_or(0);
}

void Scheduler::record(const Node& task, WorkerId worker, double seconds) const {
  forecast_.estimator().record(Work{task}, forecast_.workers()[index(worker)], {task.variant, task.width},
                               seconds);
}

}  // namespace orrery::core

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

Scheduler::Scheduler(const CostModel& cost_model, const MakePolicy& make_policy)
    : cost_model_{cost_model},
      cpus_{cost_model.cpus()},
      event_counts_(1 + cost_model.workers().size() - cpus_),
      pinned_(cost_model.workers().size()),
      groups_{cost_model, [this](Places places) { notify_all(places); }},
      policy_{make_policy(
          {cost_model, [this] { std::ranges::for_each(event_counts_, &EventCount::notify_all); }})},
      traits_{policy_->traits()},
      times_all_{traits_.uses_models || cost_model.estimator().calibration() == Calibration::forced} {}

void Scheduler::push(Node& task, WorkerId from) {
  // Once queued, the task may run and be recycled.
  const Places places = task.places;
  if (const WorkerId pinned = task.pinned; pinned != WorkerId::none) {
    if (const GroupId group = group_of(task); group >= 0) return groups_[group].push(task, from);
    pinned_[index(pinned)].push(task);
    event_count(pinned).notify_all();
  } else if (const WorkerId chosen = policy_->push(task, from); chosen != WorkerId::none) {
    event_count(chosen).notify_one();
  } else {
    for (std::size_t place = 0; place < event_counts_.size(); ++place) {
      if ((places >> place & 1) != 0) event_counts_[place].notify_one();
    }
  }
}

void Scheduler::notify_all(Places places) {
  for (std::size_t place = 0; place < event_counts_.size(); ++place) {
    if ((places >> place & 1) != 0) event_counts_[place].notify_all();
  }
}

void Scheduler::resume(Node& task) {
  if (const GroupId group = group_of(task); group >= 0) return groups_[group].resume(task);
  if (task.pinned != WorkerId::none) return push(task, WorkerId::none);
  resumed_.push(task);
  event_counts_.front().notify_one();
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
  if (event_counts_.front().has_sleepers() && (resumed_.has_work() || policy_->has_work(worker)))
    event_counts_.front().notify_one();
}

bool Scheduler::has_work(WorkerId worker) const {
  if (is_paused()) return index(worker) < cpus_ && gang_scheduler_.is_calling(worker);
  return policy_->has_work(worker) || pinned_[index(worker)].has_work() || groups_.has_work(worker) ||
         (index(worker) < cpus_ && (resumed_.has_work() || gang_scheduler_.is_calling(worker)));
}

bool Scheduler::adopt(Node& task, WorkerId worker) {
  if (is_paused()) return false;
  if (task.pinned != WorkerId::none) return task.pinned == worker;
  // In a queue it waits for the tasks that only this rank can run, and may be stolen meanwhile.
  if (task.is_placed() && policy_->has_work(worker)) return false;
  return task.runs_on(place_of(worker, cpus_)) && policy_->adopt(task, worker);
}

void Scheduler::end_pause() {
  if (!is_paused()) throw UsageError{"the runtime cannot resume, since it is not paused"};
  if (--pauses_ == 0) std::ranges::for_each(event_counts_, &EventCount::notify_all);
}

std::string Scheduler::withheld() const {
  auto name = policy_->withholder();
  if (!name) name = groups_.withholder();
  if (!name || is_paused()) return {};
  return fmt::format("the policy {:?} keeps a ready task, and gives it to none of the idle workers", *name);
}

bool Scheduler::call_thread_team(Node& task, WorkerId worker) {
  Invitation invitation;
  if (const GroupId group = group_of(task); group >= 0) invitation = groups_[group].invite(task, worker);
  if (task.width == 0) task.width = std::clamp(policy_->width(task), 1, static_cast<int>(cpus_));
  if (task.width == 1) return false;
  gang_scheduler_.call(task, std::move(invitation));
  event_counts_.front().notify_all();
  return true;
}

std::optional<GangScheduler::Seat> Scheduler::join_thread_team(WorkerId worker) {
  auto seat = gang_scheduler_.join(worker);
  if (seat) pass_on(worker);
  return seat;
}

bool Scheduler::needs_every_time(const Node& task) const {
  if (!times_all_) return false;
  const bool has_choice = task.places != on_cpus || task.variant != 0 ||
                          next_variant(task, cost_model_.workers().front().worker, 1);
  return has_choice || task.is_guess || cost_model_.estimator().calibration() == Calibration::forced;
}

void Scheduler::choose_variant(Node& task, WorkerId worker) const {
  task.variant = times_all_ ? cost_model_.choose_variant(task, worker)
                            : next_variant(task, cost_model_.workers()[index(worker)].worker, 0).value_or(0);
}

void Scheduler::record(const Node& task, WorkerId worker, double seconds) const {
  cost_model_.estimator().record(Work{task}, cost_model_.workers()[index(worker)], {task.variant, task.width},
                                 seconds);
}

}  // namespace orrery::core

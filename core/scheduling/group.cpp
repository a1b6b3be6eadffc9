#include "scheduling/group.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

/// Beyond those that it holds, an accelerator has a few tasks on its streams.
constexpr std::size_t issued_tasks = 4;

}  // namespace

Group::Group(const CostModel& cost_model, std::function<void(Places)> wake)
    : cost_model_{cost_model}, wake_{std::move(wake)}, seats_(cost_model.workers().size()) {}

bool Group::open(const MakePolicy& make_policy) {
  const std::scoped_lock lock{mutex_};
  if (policy_) return false;
  policy_ = make_policy({cost_model_, [this] { wake_all(); }});
  traits_ = policy_->traits();
  is_open_ = true;
  return true;
}

void Group::close() {
  set_members({});
  const std::scoped_lock lock{mutex_};
  is_open_ = false;
  if (unfinished_ == 0) policy_.reset();
}

void Group::check(const Members& members) const {
  for (const int worker : members.workers) {
    if (worker < 0 || std::cmp_greater_equal(worker, seats_.size()))
      throw UsageError{fmt::format("a group names worker {}, but this rank has {}", worker, seats_.size())};
  }
  std::vector<bool> is_free(seats_.size());
  for (const int worker : members.workers) is_free[worker] = std::cmp_less(worker, cost_model_.cpus());
  for (const std::vector<int>& team : members.teams) {
    if (team.empty()) throw UsageError{"a group cannot have an empty team"};
    for (const int worker : team) {
      if (worker < 0 || std::cmp_greater_equal(worker, seats_.size()) || !is_free[worker]) {
        throw UsageError{fmt::format(
            "a team names worker {}, which is no CPU worker of its group, or is in a team already", worker)};
      }
      is_free[worker] = false;
    }
  }
}

void Group::set_members(const Members& members) {
  check(members);
  std::vector<bool> takes_tasks(seats_.size());
  for (const int worker : members.workers) takes_tasks[worker] = true;

  const std::scoped_lock lock{mutex_};
  for (Seat& seat : seats_) seat.team.clear();
  for (const std::vector<int>& team : members.teams) {
    for (const int worker : team) {
      seats_[team.front()].team.push_back(WorkerId{worker});
      takes_tasks[worker] = worker == team.front();
    }
  }
  takers_ = {};
  for (std::size_t number = 0; number < seats_.size(); ++number) {
    seats_[number].takes_tasks = takes_tasks[number];
    if (!takes_tasks[number]) continue;
    const auto worker = static_cast<WorkerId>(number);
    takers_.workers.push_back(worker);
    takers_.places |= place_of(worker, cost_model_.cpus());
    if (number < cost_model_.cpus()) ++takers_.cores;
  }

  NodeList waiting = std::exchange(unplaced_, {});
  policy_->set_takers(takers_, waiting);
  while (Node* task = waiting.pop()) place(*task, WorkerId::none);
  wake(takers_.places);
  raise_hopes();
}

void Group::place(Node& task, WorkerId from) {
  if (!task.runs_on(takers_.places)) return unplaced_.push(task);
  const bool is_from_member = from != WorkerId::none && seats_[index(from)].takes_tasks;
  policy_->push(task, is_from_member ? from : WorkerId::none);
}

void Group::push(Node& task, WorkerId from) {
  const std::scoped_lock lock{mutex_};
  place(task, from);
  raise_hopes();
}

void Group::resume(Node& task) {
  const std::scoped_lock lock{mutex_};
  resumed_.push(task);
  raise_hopes();
}

Node* Group::take(WorkerId worker) {
  Seat& seat = seats_[index(worker)];
  const bool is_cpu = index(worker) < cost_model_.cpus();
  // A task whose data is on its way to the host stays with the CPU workers, even if all have left the group.
  if (is_cpu && resumed_.size != 0 && (seat.takes_tasks || takers_.cores == 0)) return resumed_.pop();
  if (!seat.takes_tasks || (!is_cpu && seat.unfinished >= traits_.lookahead + issued_tasks)) return nullptr;
  Node* task = policy_->pop(worker);
  if (task == nullptr) return nullptr;
  ++unfinished_;
  if (!is_cpu) ++seat.unfinished;
  return task;
}

Node* Group::pop(WorkerId worker) {
  const std::scoped_lock lock{mutex_};
  // First, since the policy may wake its workers without the lock.
  seats_[index(worker)].is_hopeful = false;
  Node* task = take(worker);
  if (task != nullptr) raise_hopes();
  return task;
}

void Group::finished(Node& task, WorkerId worker) {
  const std::scoped_lock lock{mutex_};
  if (index(worker) >= cost_model_.cpus()) --seats_[index(worker)].unfinished;
  if (const auto reckoned = reckoned_widths_.extract(&task)) task.width = reckoned.mapped();
  task.has_run = true;
  if (traits_.watches_tasks) policy_->finished(task, worker);
  raise_hopes();
  if (--unfinished_ == 0 && !is_open_) policy_.reset();
}

std::optional<std::string> Group::withholder() {
  // The policy itself may be what is stuck.
  const std::unique_lock lock{mutex_, std::try_to_lock};
  return lock && policy_ && !takers_.workers.empty() ? policy_->withholder() : std::nullopt;
}

Invitation Group::invite(Node& task, WorkerId worker) {
  const std::scoped_lock lock{mutex_};
  Invitation invitation{seats_[index(worker)].team, true};
  if (invitation.workers.empty()) {
    invitation = {{takers_.workers.begin(), takers_.workers.begin() + std::ptrdiff_t{takers_.cores}}, false};
    if (task.width == 0) task.width = std::clamp(policy_->width(task), 1, std::max(takers_.cores, 1));
  }
  const auto most = static_cast<std::uint16_t>(std::max<std::size_t>(invitation.workers.size(), 1));
  if (task.width == 0 || task.width > most) reckoned_widths_.emplace(&task, std::exchange(task.width, most));
  if (invitation.is_in_order) invitation.workers.resize(task.width);
  return invitation;
}

void Group::raise_hopes() {
  Places places = resumed_.size != 0 ? on_cpus : 0;
  if (places != 0 && takers_.cores == 0) {
    for (std::size_t number = 0; number < cost_model_.cpus(); ++number) seats_[number].is_hopeful = true;
    wake_(on_cpus);
  }
  // The last CPU worker stands for them all.
  for (const WorkerId worker : std::span{takers_.workers}.subspan(std::max(takers_.cores, 1) - 1)) {
    if (policy_->has_work(worker)) places |= place_of(worker, cost_model_.cpus());
  }
  if (places != 0) wake(places);
}

void Group::wake(Places places) {
  Places woken = 0;
  for (std::size_t number = 0; number < seats_.size(); ++number) {
    Seat& seat = seats_[number];
    const Places place = place_of(static_cast<WorkerId>(number), cost_model_.cpus());
    if ((places & place) == 0 || !seat.takes_tasks || seat.is_hopeful) continue;
    seat.is_hopeful = true;
    woken |= place;
  }
  if (woken != 0) wake_(woken);
}

}  // namespace orrery::core

#include "earliest_finish.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <ranges>
#include <utility>

namespace orrery::policies {
namespace {

/// Bounds the cost of a decision when nearly every task has a priority of its own.
constexpr int most_urgencies_summed = 256;
constexpr std::size_t accelerator_capacity = 4;
/// A thief takes the most urgent task of a queue, so it may be only this much slower.
constexpr double about_as_fast = 1.25;
/// Cores help an accelerator that is at most so many times faster than they are together.
constexpr double most_speedup_relieved = 8;
/// Data that is written on another accelerator draws its later writers there, and their inputs with them.
constexpr std::size_t displaced_weight = 5;
constexpr std::int64_t credit_for_a_task = 16;

}  // namespace

using core::index;
using core::Node;
using core::WorkerId;

EarliestFinish::EarliestFinish(Queues& queues, Options options) : PlacementRule{queues}, options_{options} {
  for (std::size_t worker = 0; worker < cost_model().workers().size(); ++worker) {
    const bool is_cpu = worker < cost_model().cpus();
    if (worker == 0 || !is_cpu) groups_.emplace_back().first = static_cast<WorkerId>(worker);
    ++groups_.back().workers;
    groups_.back().capacity += is_cpu ? 1 : accelerator_capacity;
  }
}

EarliestFinish::Group& EarliestFinish::group_of(WorkerId worker) {
  const bool is_cpu = index(worker) < cost_model().cpus();
  return groups_[is_cpu ? 0 : groups_.size() - (cost_model().workers().size() - index(worker))];
}

/// Only tasks that are at least as urgent are ahead. Counting the whole backlog would send the critical path
/// to slow idle workers.
double EarliestFinish::queueing_seconds(const Group& group, int urgency) {
  const std::scoped_lock lock{loads_mutex_};
  Load ahead;
  int summed = 0;
  for (const auto& [level, load] : group.loads) {
    if (level < urgency || summed++ == most_urgencies_summed) break;
    ahead.tasks += load.tasks;
    ahead.seconds += load.seconds;
  }
  return ahead.tasks < group.workers ? 0 : ahead.seconds / static_cast<double>(group.workers);
}

EarliestFinish::Choice EarliestFinish::foresee(const Node& task, Group& group, const Choice& rival) {
  std::size_t width = task.width;
  if (width == 0 && options_.widens) width = group.workers / (1 + group.unfinished);
  width = std::clamp<std::size_t>(width, 1, group.workers);
  const core::Estimate run = cost_model().run(task, group.first, static_cast<int>(width));
  Choice choice{&group, run.seconds * static_cast<double>(width), 0, run.measured};
  // A task that can run nowhere else needs no time of its end.
  if (std::has_single_bit(task.places)) return choice;
  choice.end = HUGE_VAL;
  if (run.seconds > rival.end) return choice;
  // Cores that together add little to an accelerator only hold up the tasks that follow.
  const bool relieves_rival = rival.group != nullptr && index(group.first) < cost_model().cpus();
  if (relieves_rival && choice.seconds / static_cast<double>(group.workers) >
                            most_speedup_relieved * rival.seconds + rival.copying)
    return choice;
  const double copying =
      options_.counts_transfers ? cost_model().transfer_seconds(task, group.first, displaced_weight) : 0;
  // To hand the cores a task's data would keep the accelerator busy for longer than the task itself.
  if (relieves_rival && copying > rival.seconds + rival.copying) return choice;
  choice.copying = copying;
  choice.end = queueing_seconds(group, queues().urgency(task)) + copying + run.seconds;
  return choice;
}

EarliestFinish::Choice EarliestFinish::choose(const Node& task) {
  if (cost_model().estimator().calibration() == core::Calibration::forced) {
    for (Group& group : groups_) {
      if (!queues().can_run(task, group.first) || group.unfinished >= group.capacity) continue;
      if (const Choice choice = foresee(task, group, {}); !choice.measured) return choice;
    }
  }
  Choice best;
  // The cores come last, since they seldom need more than a glance then.
  for (Group& group : std::views::reverse(groups_)) {
    if (!queues().can_run(task, group.first)) continue;
    if (const Choice choice = foresee(task, group, best); choice.end <= best.end) best = choice;
  }
  return best;
}

void EarliestFinish::commit(Node& task, const Choice& choice) {
  task.expected_seconds = choice.seconds;
  task.is_guess = !choice.measured && task.role == detail::Role::user &&
                  cost_model().estimator().calibration() != core::Calibration::frozen;
  const std::scoped_lock lock{loads_mutex_};
  ++choice.group->unfinished;
  Load& load = choice.group->loads[queues().urgency(task)];
  ++load.tasks;
  load.seconds += choice.seconds;
}

WorkerId EarliestFinish::place(Node& task, WorkerId /*from*/) {
  credit_ += credit_for_a_task;
  const Choice choice = choose(task);
  commit(task, choice);
  queues().push(task, choice.group->first);
  return choice.group->first;
}

bool EarliestFinish::keeps(Node& task, WorkerId worker) {
  // A core gains nothing here that is worth letting a more urgent successor wait.
  if (index(worker) < cost_model().cpus() || queues().has_work(worker)) return false;
  const Choice choice = choose(task);
  if (choice.group != &group_of(worker)) return false;
  commit(task, choice);
  return true;
}

Node* EarliestFinish::offer(WorkerId worker) {
  Group& thief = group_of(worker);
  if (thief.unfinished >= thief.capacity) return nullptr;
  for (Group& victim : groups_) {
    if (&victim == &thief || victim.unfinished <= victim.capacity) continue;
    Choice choice;
    Node* task = queues().of(victim.first).pop_cheapest(queues().place(worker), 1, [&](const Node& first) {
      choice = foresee(first, thief, {});
      const bool gains = choice.seconds <= about_as_fast * cost_model().run(first, victim.first).seconds &&
                         choice.end < queueing_seconds(victim, INT_MIN);
      return gains ? 0 : HUGE_VAL;
    });
    if (task == nullptr) continue;
    withdraw(*task, victim);
    commit(*task, choice);
    return task;
  }
  return nullptr;
}

void EarliestFinish::take_back(Group& group, core::NodeList& tasks) {
  while (Node* task = queues().of(group.first).pop(queues().place(group.first))) {
    withdraw(*task, group);
    tasks.push(*task);
  }
}

void EarliestFinish::drain(core::NodeList& tasks) {
  for (Group& group : groups_) take_back(group, tasks);
  if (cost_model().cpus() != 0)
    groups_.front().workers = groups_.front().capacity = std::max(queues().cores(), 1);
}

bool EarliestFinish::reconsider(Group& group) {
  if (std::cmp_less(credit_.load(), queues().of(group.first).size())) return false;
  core::NodeList tasks;
  take_back(group, tasks);
  if (tasks.size == 0) return false;
  credit_ -= (1 + credit_for_a_task) * static_cast<std::int64_t>(tasks.size);
  while (Node* task = tasks.pop()) place(*task, WorkerId::none);
  return true;
}

bool EarliestFinish::finished(const Node& task, WorkerId worker) {
  Group& group = group_of(worker);
  withdraw(task, group);
  return task.is_guess && cost_model().run(task, worker, std::max<int>(task.width, 1)).measured &&
         reconsider(group);
}

void EarliestFinish::withdraw(const Node& task, Group& group) {
  const std::scoped_lock lock{loads_mutex_};
  --group.unfinished;
  const auto load = group.loads.find(queues().urgency(task));
  load->second.seconds -= task.expected_seconds;
  if (--load->second.tasks == 0) group.loads.erase(load);
}

}  // namespace orrery::policies

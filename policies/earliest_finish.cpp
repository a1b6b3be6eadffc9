#include "earliest_finish.hpp"

#include <algorithm>

#include "data/coherence.hpp"

namespace orrery::policies {
namespace {

/// Bounds the cost of a decision when nearly every task has a priority of its own.
constexpr int most_priorities_summed = 256;

}  // namespace

using core::index;
using core::Node;
using core::WorkerId;

EarliestFinish::EarliestFinish(const core::PolicyContext& context, std::shared_ptr<core::Estimator> estimator)
    : context_{context}, estimator_{std::move(estimator)} {
  for (std::size_t worker = 0; worker < context.workers.size(); ++worker) {
    const bool is_cpu = worker < context.cpus;
    if (worker == 0 || !is_cpu) groups_.emplace_back().first = static_cast<WorkerId>(worker);
    ++groups_.back().workers;
    if (!is_cpu) groups_.back().device = worker - context.cpus;
  }
}

std::size_t EarliestFinish::group_of(WorkerId worker) const {
  return index(worker) < context_.cpus ? 0 : groups_.size() - (context_.workers.size() - index(worker));
}

/// Only tasks that are at least as urgent are ahead. Counting the whole backlog would send the critical path
/// to slow idle workers.
double EarliestFinish::queueing_seconds(const Group& group, int priority) {
  const std::scoped_lock lock{loads_mutex_};
  Load ahead;
  int summed = 0;
  for (const auto& [level, load] : group.loads) {
    if (level < priority || summed++ == most_priorities_summed) break;
    ahead.tasks += load.tasks;
    ahead.seconds += load.seconds;
  }
  return ahead.tasks < group.workers ? 0 : ahead.seconds / static_cast<double>(group.workers);
}

double EarliestFinish::transfer_seconds(const Node& task, const Group& group) const {
  if (!groups_.back().device) return 0;
  const core::Hardware& link = hardware(group.device ? group : groups_.back());
  const auto cross = [&](std::size_t bytes) {
    return bytes == 0 ? 0 : link.link_latency + static_cast<double>(bytes) / link.link_bytes_per_second;
  };
  const auto missing = context_.coherence->missing(task, group.device);
  return cross(missing.to_download) + cross(missing.to_upload);
}

EarliestFinish::Choice EarliestFinish::choose(const Node& task) {
  Choice best;
  double best_end = 0;
  for (Group& group : groups_) {
    if (!task.runs_on(place_of(group.first, context_.cpus))) continue;
    const double seconds = estimator_->predict(task, hardware(group));
    const double end = queueing_seconds(group, task.priority) + transfer_seconds(task, group) + seconds;
    if (best.group != nullptr && end >= best_end) continue;
    best = {&group, seconds};
    best_end = end;
  }
  return best;
}

void EarliestFinish::commit(Node& task, Choice choice) {
  task.expected_seconds = choice.seconds;
  const std::scoped_lock lock{loads_mutex_};
  Load& load = choice.group->loads[task.priority];
  ++load.tasks;
  load.seconds += choice.seconds;
}

WorkerId EarliestFinish::push(Node& task, WorkerId /*from*/) {
  const Choice choice = choose(task);
  commit(task, choice);
  choice.group->queue.push(task);
  return choice.group->first;
}

Node* EarliestFinish::pop(WorkerId worker) {
  Group& group = groups_[group_of(worker)];
  return group.queue.pop(place_of(group.first, context_.cpus));
}

bool EarliestFinish::has_work(WorkerId worker) const {
  const Group& group = groups_[group_of(worker)];
  return group.queue.best_priority(place_of(group.first, context_.cpus)) != TaskQueue::nothing;
}

bool EarliestFinish::adopt(Node& task, WorkerId worker) {
  // A core gains nothing here that is worth letting a more urgent successor wait.
  if (index(worker) < context_.cpus || has_work(worker)) return false;
  const Choice choice = choose(task);
  if (choice.group != &groups_[group_of(worker)]) return false;
  commit(task, choice);
  return true;
}

void EarliestFinish::finished(const Node& task, WorkerId worker, std::optional<double> seconds) {
  Group& group = groups_[group_of(worker)];
  if (seconds) estimator_->record(task, hardware(group), *seconds);
  const std::scoped_lock lock{loads_mutex_};
  const auto load = group.loads.find(task.priority);
  load->second.seconds -= task.expected_seconds;
  if (--load->second.tasks == 0) group.loads.erase(load);
}

}  // namespace orrery::policies

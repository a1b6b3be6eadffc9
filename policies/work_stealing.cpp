#include "work_stealing.hpp"

#include <algorithm>
#include <cstdlib>

#include "data/datum.hpp"

namespace orrery::policies {

using core::index;
using core::Node;
using core::WorkerId;

WorkStealing::WorkStealing(const core::PolicyContext& context)
    : cpus_{context.cpus}, queues_(context.workers.size()), nearest_(context.workers.size()) {
  for (std::size_t worker = 0; worker < queues_.size(); ++worker) {
    // Workers are numbered in the order of the topology, so close numbers share caches.
    for (TaskQueue& queue : queues_) nearest_[worker].push_back(&queue);
    std::ranges::stable_sort(nearest_[worker], {},
                             [&](TaskQueue* queue) { return std::abs(queue - &queues_[worker]); });
  }
}

bool WorkStealing::can_run(const Node& task, WorkerId worker) const {
  return worker != WorkerId::none && task.runs_on(place_of(worker, cpus_));
}

WorkerId WorkStealing::home_of(const Node& task) const {
  const auto* output = std::ranges::find_if(task.operands, &core::Operand::writes);
  if (output == task.operands.end()) return WorkerId::none;
  const WorkerId home = output->datum->last_writer.load(std::memory_order_relaxed);
  return can_run(task, home) ? home : WorkerId::none;
}

WorkerId WorkStealing::push(Node& task, WorkerId from) {
  if (task.priority != 0 && !prioritised_.load(std::memory_order_relaxed)) prioritised_ = true;
  WorkerId worker = home_of(task);
  if (worker == WorkerId::none) worker = from;
  for (std::uint64_t turn = task.serial; !can_run(task, worker); ++turn) {
    worker = static_cast<WorkerId>(turn % queues_.size());
  }
  queues_[index(worker)].push(task);
  return WorkerId::none;
}

Node* WorkStealing::pop(WorkerId worker) {
  const core::Places place = place_of(worker, cpus_);
  const auto& queues = nearest_[index(worker)];
  if (prioritised_.load(std::memory_order_relaxed)) {
    TaskQueue* best = nullptr;
    std::int64_t best_priority = TaskQueue::nothing;
    for (TaskQueue* queue : queues) {
      const std::int64_t priority = queue->best_priority(place);
      if (priority <= best_priority) continue;
      best = queue;
      best_priority = priority;
    }
    if (best == nullptr) return nullptr;
    if (Node* task = best->pop(place)) return task;
  }
  for (TaskQueue* queue : queues) {
    if (Node* task = queue->pop(place)) return task;
  }
  return nullptr;
}

bool WorkStealing::has_work(WorkerId worker) const {
  return std::ranges::any_of(nearest_[index(worker)],
                             [place = place_of(worker, cpus_)](const TaskQueue* queue) {
                               return queue->best_priority(place) != TaskQueue::nothing;
                             });
}

bool WorkStealing::adopt(Node& task, WorkerId worker) {
  if (task.priority != 0 || prioritised_.load(std::memory_order_relaxed)) return false;
  const WorkerId home = home_of(task);
  return home == worker || home == WorkerId::none;
}

}  // namespace orrery::policies

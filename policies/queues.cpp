#include "queues.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

namespace orrery::policies {
namespace {

constexpr std::size_t tasks_compared_for_data = 16;
/// Each is a cache line that another core writes. An urgent task in a further queue is left to the workers
/// near it, and to those that have nothing to do.
constexpr std::size_t most_queues_compared = 16;

}  // namespace

using core::index;
using core::Node;
using core::WorkerId;

Queues::Queues(const core::CostModel& cost_model, Order order, Stealing stealing)
    : cost_model_{cost_model},
      cpus_{cost_model.cpus()},
      order_{order},
      queues_(cost_model.workers().size() + 1),
      sources_(cost_model.workers().size()) {
  for (std::size_t worker = 0; worker < sources_.size(); ++worker) {
    everywhere_ |= place(static_cast<WorkerId>(worker));
    auto& sources = sources_[worker];
    std::size_t near = 1;
    if (stealing == Stealing::none) {
      sources.push_back(&queues_[worker < cpus_ ? 0 : worker]);
    } else {
      // Workers are numbered in the order of the topology, so close numbers share caches.
      for (std::size_t other = 0; other < sources_.size(); ++other) sources.push_back(&queues_[other]);
      const auto is_far = [&](const TaskQueue* queue) {
        return cost_model.workers()[queue - queues_.data()].domain != cost_model.workers()[worker].domain;
      };
      std::ranges::stable_sort(sources, {}, [&](TaskQueue* queue) {
        return std::pair{is_far(queue), std::abs(queue - &queues_[worker])};
      });
      near = std::min<std::size_t>(std::ranges::find_if(sources, is_far) - sources.begin(),
                                   most_queues_compared);
    }
    sources.insert(sources.begin() + static_cast<std::ptrdiff_t>(near), &queues_.back());
    compared_.push_back(near + 1);
  }
}

void Queues::set_takers(const core::Takers& takers) {
  served_ = takers.places;
  cores_ = takers.cores;
}

void Queues::drain(core::NodeList& tasks) {
  for (TaskQueue& queue : queues_) queue.drain(tasks);
}

WorkerId Queues::someone_for(const Node& task) const {
  const core::Places open = task.runs_on(served_) ? served_ : everywhere_;
  for (std::uint64_t turn = task.serial;; ++turn) {
    if (const auto worker = static_cast<WorkerId>(turn % sources_.size()); task.runs_on(place(worker) & open))
      return worker;
  }
}

void Queues::push(Node& task, TaskQueue& queue) {
  if (urgency(task) != 0 && !is_prioritised()) prioritised_ = true;
  queue.push(task, urgency(task));
}

void Queues::share(Node& task) {
  push(task, task.places == everywhere_ ? queues_.back() : of(someone_for(task)));
}

Node* Queues::take(TaskQueue& queue, WorkerId worker) const {
  if (order_ != Order::nearest_data)
    return queue.pop(place(worker), &queue != sources_[index(worker)].front() && &queue != &queues_.back());
  return queue.pop_cheapest(place(worker), tasks_compared_for_data,
                            [&](const Node& task) { return cost_model_.transfer_seconds(task, worker); });
}

Node* Queues::pop(WorkerId worker) {
  const auto& sources = sources_[index(worker)];
  // Until a task has a priority, a worker with tasks of its own need not look at other queues.
  if (is_prioritised()) {
    TaskQueue* best = nullptr;
    std::int64_t best_urgency = TaskQueue::nothing;
    for (TaskQueue* queue : std::span{sources}.first(compared_[index(worker)])) {
      const std::int64_t first = queue->first_urgency(place(worker));
      if (first <= best_urgency) continue;
      best = queue;
      best_urgency = first;
    }
    if (Node* task = best != nullptr ? take(*best, worker) : nullptr) return task;
  }
  for (TaskQueue* queue : sources) {
    if (Node* task = take(*queue, worker)) return task;
  }
  return nullptr;
}

std::pair<Node*, WorkerId> Queues::take_back(const core::Policy::Suits& suits) {
  for (std::size_t number = 0; number < queues_.size(); ++number) {
    if (queues_[number].size() == 0) continue;
    const auto worker = static_cast<WorkerId>(number % sources_.size());
    const std::size_t tasks = std::max<std::size_t>(waiting(worker), 1);
    if (Node* task = queues_[number].pop_last([&](const Node& one) { return suits(one, worker, tasks); }))
      return {task, worker};
  }
  return {nullptr, WorkerId::none};
}

bool Queues::has_work(WorkerId worker) const {
  return std::ranges::any_of(sources_[index(worker)], [here = place(worker)](const TaskQueue* queue) {
    return queue->first_urgency(here) != TaskQueue::nothing;
  });
}

std::size_t Queues::waiting(WorkerId worker) const {
  std::size_t tasks = 0;
  for (const TaskQueue* queue : sources_[index(worker)]) {
    if (queue->first_urgency(place(worker)) != TaskQueue::nothing) tasks += queue->size();
  }
  return tasks;
}

}  // namespace orrery::policies

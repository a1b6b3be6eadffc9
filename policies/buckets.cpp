#include "buckets.hpp"

#include <algorithm>
#include <climits>
#include <utility>

namespace orrery::policies {
namespace {

/// The bucket of tasks that the plan gives to no worker.
constexpr int unplanned = INT_MIN;

}  // namespace

using core::Node;
using core::WorkerId;

Buckets::Buckets(BucketPlan plan, const core::PolicyContext& context)
    : plan_{std::move(plan)}, cost_model_{context.cost_model} {
  for (const core::Hardware& hardware : cost_model_.workers())
    plan_.preferences[hardware.worker.kind].push_back(unplanned);
}

void Buckets::set_takers(const core::Takers& takers, core::NodeList& waiting) {
  kinds_.clear();
  for (const WorkerId worker : takers.workers) {
    Kind& kind = kinds_[cost_model_.workers()[index(worker)].worker.kind];
    kind.places |= place_of(worker, cost_model_.cpus());
    ++kind.workers;
  }
  for (const auto& [line, tasks] : std::exchange(lines_, {})) {
    for (Node* task : tasks) waiting.push(*task);
  }
}

bool Buckets::serves(DeviceKind kind, Line line) const {
  const auto present = kinds_.find(kind);
  return present != kinds_.end() && (present->second.places & line.places) != 0 &&
         std::ranges::count(plan_.preferences.at(kind), line.bucket) != 0;
}

WorkerId Buckets::push(Node& task, WorkerId /*from*/) {
  Line line{task.priority, task.places};
  if (std::ranges::none_of(kinds_, [&](const auto& kind) { return serves(kind.first, line); }))
    line.bucket = unplanned;
  lines_[line].push_back(&task);
  return WorkerId::none;
}

bool Buckets::is_left_to_faster(DeviceKind kind, Line line) const {
  const auto planned = plan_.buckets.find(line.bucket);
  if (planned == plan_.buckets.end()) return false;
  const auto& [fastest, slowdowns] = planned->second;
  if (!fastest || *fastest == kind || !slowdowns.contains(kind) || !serves(*fastest, line)) return false;
  return static_cast<double>(lines_.at(line).size()) <
         slowdowns.at(kind) * static_cast<double>(kinds_.at(*fastest).workers);
}

std::optional<Buckets::Line> Buckets::find(WorkerId worker) const {
  const DeviceKind kind = cost_model_.workers()[index(worker)].worker.kind;
  for (const int bucket : plan_.preferences.at(kind)) {
    for (auto entry = lines_.lower_bound({bucket, 0}); entry != lines_.end() && entry->first.bucket == bucket;
         ++entry) {
      const Line line = entry->first;
      if ((line.places & place_of(worker, cost_model_.cpus())) != 0 && !is_left_to_faster(kind, line))
        return line;
    }
  }
  return std::nullopt;
}

Node* Buckets::pop(WorkerId worker) {
  const std::optional<Line> line = find(worker);
  if (!line) return nullptr;
  auto& tasks = lines_.at(*line);
  Node* task = tasks.front();
  tasks.pop_front();
  if (tasks.empty()) lines_.erase(*line);
  return task;
}

}  // namespace orrery::policies

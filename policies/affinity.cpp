#include "affinity.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::policies {

using core::Node;
using core::WorkerId;

ByAffinity::ByAffinity(Queues& queues)
    : PlacementRule{queues}, accelerators_{cost_model().workers().size() - cost_model().cpus()} {}

WorkerId ByAffinity::place(Node& task, WorkerId /*from*/) {
  const core::Places served = queues().served() & queues().everywhere();
  const bool has_both_kinds = (served & core::on_cpus) != 0 && served != core::on_cpus;
  if (!has_both_kinds || task.places != queues().everywhere()) {
    queues().share(task);
    return WorkerId::none;
  }
  double accelerated = HUGE_VAL;
  for (std::size_t worker = cost_model().cpus(); worker < cost_model().workers().size(); ++worker)
    accelerated = std::min(accelerated, cost_model().run(task, static_cast<WorkerId>(worker)).seconds);
  constexpr double instant = 1e-9;
  const double speed_up = (cost_model().run(task, WorkerId{0}).seconds + instant) / (accelerated + instant);
  const auto bucket = level + std::lround(std::clamp<double>(std::log2(speed_up), -level, level));
  buckets_[bucket].push(task, queues().urgency(task));
  return WorkerId::none;
}

void ByAffinity::drain(core::NodeList& tasks) {
  PlacementRule::drain(tasks);
  for (TaskQueue& bucket : buckets_) bucket.drain(tasks);
}

int ByAffinity::bucket_for(WorkerId worker) const {
  const bool is_cpu = index(worker) < cost_model().cpus();
  const auto others = static_cast<double>(is_cpu ? accelerators_ : cost_model().cpus());
  for (int slowdown = -level; accelerators_ != 0 && slowdown <= level; ++slowdown) {
    const int number = is_cpu ? level + slowdown : level - slowdown;
    const TaskQueue& bucket = buckets_[number];
    if (bucket.first_urgency(queues().place(worker)) == TaskQueue::nothing) continue;
    if (slowdown <= 0 || static_cast<double>(bucket.size()) >= std::ldexp(others, slowdown)) return number;
  }
  return none;
}

Node* ByAffinity::offer(WorkerId worker) {
  const int number = bucket_for(worker);
  return number != none ? buckets_[number].pop(queues().place(worker)) : nullptr;
}

}  // namespace orrery::policies

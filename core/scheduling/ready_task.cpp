#include <algorithm>
#include <cmath>

#include <orrery/policy.hpp>

#include "scheduling/cost_model.hpp"

namespace orrery {

std::string_view ReadyTask::name() const { return node_->name; }
int ReadyTask::priority() const { return node_->priority; }
double ReadyTask::flops() const { return node_->flops; }
std::uint64_t ReadyTask::serial() const { return node_->serial; }

bool ReadyTask::can_run(int worker) const {
  return static_cast<std::size_t>(worker) < cost_model_->workers().size() &&
         node_->runs_on(place_of(core::WorkerId{worker}, cost_model_->cpus()));
}

double ReadyTask::seconds(int worker, int width) const {
  return can_run(worker) ? cost_model_->run(*node_, core::WorkerId{worker}, std::max(width, 1)).seconds
                         : HUGE_VAL;
}

double ReadyTask::transfer_seconds(int worker) const {
  return can_run(worker) ? cost_model_->transfer_seconds(*node_, core::WorkerId{worker}) : HUGE_VAL;
}

}  // namespace orrery

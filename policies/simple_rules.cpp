#include "simple_rules.hpp"

#include <algorithm>
#include <random>

#include "data/datum.hpp"
#include "support/hash.hpp"

namespace orrery::policies {

using core::Node;
using core::WorkerId;

WorkerId Shared::place(Node& task, WorkerId /*from*/) {
  queues().share(task);
  return WorkerId::none;
}

WorkerId ByLot::place(Node& task, WorkerId /*from*/) {
  // Seeded by the task, so that it needs no lock and a simulation repeats.
  std::minstd_rand random{core::Hash{}.add(task.serial).add(task.serial).value()};
  WorkerId winner = WorkerId::none;
  double total = 0;
  for (std::size_t number = 0; number < cost_model().workers().size(); ++number) {
    const auto worker = static_cast<WorkerId>(number);
    if (!queues().can_run(task, worker)) continue;
    const double rate = cost_model().workers()[number].flops_per_second;
    total += rate;
    if (winner == WorkerId::none || std::bernoulli_distribution{rate / total}(random)) winner = worker;
  }
  queues().push(task, winner);
  return winner;
}

WorkerId WithReleaser::place(Node& task, WorkerId from) {
  queues().push(task, queues().can_run(task, from) ? from : queues().someone_for(task));
  return WorkerId::none;
}

WorkerId WithOutput::home_of(const Node& task) const {
  const auto* output = std::ranges::find_if(task.operands, &core::Operand::writes);
  if (output == task.operands.end()) return WorkerId::none;
  const WorkerId home = output->datum->last_writer.load(std::memory_order_relaxed);
  return queues().can_run(task, home) ? home : WorkerId::none;
}

WorkerId WithOutput::place(Node& task, WorkerId from) {
  WorkerId worker = home_of(task);
  if (worker == WorkerId::none) worker = queues().can_run(task, from) ? from : queues().someone_for(task);
  queues().push(task, worker);
  return WorkerId::none;
}

bool WithOutput::keeps(Node& task, WorkerId worker) {
  if (task.priority != 0 || queues().is_prioritised()) return false;
  const WorkerId home = home_of(task);
  return home == worker || home == WorkerId::none;
}

}  // namespace orrery::policies

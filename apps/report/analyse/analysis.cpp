#include "report/analyse/analysis.hpp"

#include "report/analyse/causes.hpp"
#include "report/analyse/idle_time.hpp"

namespace orrery::report {

Analysis analyse(const Recording& recording, const Period& period) {
  constexpr double memory_steps = 1000;
  Analysis analysis{.period = period,
                    .weights = worker_weights(recording, period),
                    .path = find_critical_path(recording, period),
                    .tasks = tally_tasks(recording, period),
                    .traffic = tally_traffic(recording, period),
                    .copies = tally_activities(recording, period, ActivityKind::copy),
                    .waits = tally_activities(recording, period, ActivityKind::wait),
                    .waits_for_room = tally_activities(recording, period, ActivityKind::wait_for_room),
                    .kernels = tally_kernels(recording, period),
                    .memory = memory_curves(recording, extent(recording).length() / memory_steps)};

  std::vector<TimeUse> by_worker = time_use_by_worker(recording, period);
  for (const Node& node : recording.nodes) {
    if (node.preempted == 0) continue;
    TimeUse& use = by_worker[node.worker];
    double& running = use[node.kind == NodeKind::task ? Use::tasks : Use::chores];
    const double lost =
        std::min(running, node.preempted * period.clip(node.time).length() / node.time.length());
    running -= lost;
    use[Use::shared_cores] += lost;
  }
  for (int number = 0; number < std::ssize(recording.ranks); ++number) {
    const Rank& rank = recording.ranks[number];
    const auto weights = std::span{analysis.weights}.subspan(rank.first_worker, rank.workers);
    const double rank_weight = std::reduce(weights.begin(), weights.end());
    if (rank_weight == 0) continue;
    TimeUse& use = analysis.ranks.emplace_back(RankUse{number}).use;
    for (Index at = 0; at < rank.workers; ++at)
      use.add(by_worker[rank.first_worker + at], weights[at] / rank_weight);
    analysis.use.add(use, rank_weight);
  }
  if (!analysis.ranks.empty()) refine_causes(recording, analysis);
  return analysis;
}

}  // namespace orrery::report

#pragma once

#include "report/analyse/critical_path.hpp"
#include "report/analyse/memory_curves.hpp"
#include "report/analyse/tallies.hpp"
#include "report/analyse/time_use.hpp"

namespace orrery::report {

struct RankUse {
  int rank = 0;
  TimeUse use;
};

/// Every figure of a report. A TimeUse here is the mean over workers by their weights, so its total is the
/// period's length.
struct Analysis {
  Period period;
  std::vector<double> weights;  ///< For each worker.
  TimeUse use;
  std::vector<RankUse> ranks;  ///< Those that have a weight.
  CriticalPath path;
  TaskTally tasks;
  Traffic traffic;
  ActivityTally copies;
  ActivityTally waits;
  ActivityTally waits_for_room;
  std::vector<KernelTally> kernels;
  std::vector<MemoryCurve> memory;
  /// The time that the tasks of the busiest rank took, over what the other ranks took for like tasks; 0 if
  /// there are none. The second counts only tasks that state the same flops.
  double task_time_ratio = 0;
  double slowdown = 0;
  /// The longest time in which no task ran or had been submitted.
  Interval longest_pause;

  /// The time that the work would take if it kept every worker busy.
  double area_bound() const { return use.busy(); }
  /// There must be a rank.
  const RankUse& busiest_rank() const {
    return *std::ranges::max_element(ranks, {}, [](const RankUse& rank) { return rank.use.busy(); });
  }
  double share_of(double time) const { return period.length() > 0 ? time / period.length() : 0; }
  double mean_task_time() const { return tasks.count > 0 ? tasks.time / tasks.count : 0; }
};

Analysis analyse(const Recording& recording, const Period& period);

}  // namespace orrery::report

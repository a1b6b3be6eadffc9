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

  /// The time that the work would take if it kept every worker busy.
  double area_bound() const { return use.busy(); }
  double share_of(double time) const { return period.length() > 0 ? time / period.length() : 0; }
  double mean_task_time() const { return tasks.count > 0 ? tasks.time / tasks.count : 0; }
};

Analysis analyse(const Recording& recording, const Period& period);

}  // namespace orrery::report

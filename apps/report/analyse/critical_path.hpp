#pragma once

#include "report/analyse/period.hpp"

namespace orrery::report {

/// The chain of dependent tasks, across ranks, whose costs within the period add up to the most.
/// Messages, copies and queueing count nothing, so no schedule on any number of workers can beat it.
struct CriticalPath {
  double length = 0;
  std::vector<Index> tasks;  ///< From first to last.
  int crossings = 0;         ///< From one rank to another.
  TextId main_codelet = no_text;
  double main_codelet_time = 0;
};

CriticalPath find_critical_path(const Recording& recording, const Period& period);

}  // namespace orrery::report

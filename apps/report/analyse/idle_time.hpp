#pragma once

#include "report/analyse/period.hpp"
#include "report/analyse/time_use.hpp"

namespace orrery::report {

/// How each worker spent the period. Each total is the period's length.
std::vector<TimeUse> time_use_by_worker(const Recording& recording, const Period& period);

}  // namespace orrery::report

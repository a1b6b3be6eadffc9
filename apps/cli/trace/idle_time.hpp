#pragma once

#include "trace/period.hpp"
#include "trace/time_use.hpp"

namespace orrery::cli::trace {

/// How each worker spent the period. Each total is the period's length.
std::vector<TimeUse> time_use_by_worker(const Recording& recording, const Period& period);

}  // namespace orrery::cli::trace

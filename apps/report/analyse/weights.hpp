#pragma once

#include "report/analyse/period.hpp"

namespace orrery::report {

/// Each worker's share of the machine, by the speed that its model showed: an idle core beside a busy GPU is
/// a small loss. A kind of worker that ran no task has none. They add up to 1, or all are 0.
std::vector<double> worker_weights(const Recording& recording, const Period& period);

}  // namespace orrery::report

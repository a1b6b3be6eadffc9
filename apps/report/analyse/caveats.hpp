#pragma once

#include <string>
#include <vector>

#include "report/analyse/analysis.hpp"

namespace orrery::report {

/// Sentences on a simulation, missing or unfinished ranks, failed tasks and unused workers.
std::vector<std::string> list_caveats(const Recording& recording, const Analysis& analysis);

}  // namespace orrery::report

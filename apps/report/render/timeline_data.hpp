#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/analyse/analysis.hpp"

namespace orrery::report {

/// The lanes, a packed column for each property of their bars, and the bars of the critical path.
/// Times are nanoseconds since `origin`.
nlohmann::ordered_json timeline_data(const Recording& recording, const Analysis& analysis, double origin);

}  // namespace orrery::report

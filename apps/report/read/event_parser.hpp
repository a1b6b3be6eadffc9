#pragma once

#include <functional>
#include <istream>

#include "report/read/field.hpp"

namespace orrery::report {

/// Calls `take` with each member of the list "traceEvents", holding only one in memory.
/// Throws Malformed if the input is empty, is cut short, is not JSON or has no events.
void parse_events(std::istream& input, const std::function<void(const Field&)>& take);

}  // namespace orrery::report

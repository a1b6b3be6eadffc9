#pragma once

#include <functional>
#include <istream>

#include "trace/field.hpp"

namespace orrery::cli::trace {

/// Calls `take` with each member of the list "traceEvents", holding only one in memory.
/// Throws Malformed if the input is empty, is cut short, is not JSON or has no events.
void parse_events(std::istream& input, const std::function<void(const Field&)>& take);

}  // namespace orrery::cli::trace

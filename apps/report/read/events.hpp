// A trace's events: parsing gives their fields, and decoding gives their meaning.
#pragma once

#include <functional>
#include <istream>

#include "report/read/field.hpp"
#include "report/read/linker.hpp"

namespace orrery::report {

/// Calls `take` with each member of the list "traceEvents", holding only one in memory.
/// Throws Malformed if the input is empty, is cut short, is not JSON or has no events.
void parse_events(std::istream& input, const std::function<void(const Field&)>& take);

/// Adds one event of format version 1 to a trace whose ranks have been counted. It ignores unknown events and
/// keys, and throws Malformed for a known one with a wrong type or an absurd number.
void decode_event(const Field& event, Unlinked& trace);

}  // namespace orrery::report

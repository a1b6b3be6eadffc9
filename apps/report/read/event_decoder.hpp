#pragma once

#include "report/read/field.hpp"
#include "report/read/linker.hpp"

namespace orrery::report {

/// Adds one event of format version 1 to a trace whose ranks have been counted. It ignores unknown events and
/// keys, and throws Malformed for a known one with a wrong type or an absurd number.
void decode_event(const Field& event, Unlinked& trace);

}  // namespace orrery::report

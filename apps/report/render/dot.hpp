#pragma once

#include <string>

#include "report/analyse/analysis.hpp"

namespace orrery::report {

/// The tasks of the judged period in Graphviz DOT, with a cluster for each rank and the critical path in red.
/// Dependencies are carried through messages and plain nodes. Where many meet in one, it is drawn as a point,
/// so the size stays linear in that of the trace.
std::string graph_as_dot(const Recording& recording, const Analysis& analysis);

}  // namespace orrery::report

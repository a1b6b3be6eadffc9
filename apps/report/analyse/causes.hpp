#pragma once

#include "report/analyse/analysis.hpp"

namespace orrery::report {

/// The time ledger sees only what each idle worker was waiting for at that moment. This moves idle time to
/// the causes behind those, by what the run as a whole shows. The verdict is then read from the result, so it
/// agrees with every table. The analysis has at least one rank.
void refine_causes(const Recording& recording, Analysis& analysis);

}  // namespace orrery::report

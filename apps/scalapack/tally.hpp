// The counts of calls that are printed at exit.
#pragma once

#include "server.hpp"

namespace orrery::scalapack {

/// It does nothing unless `ORRERY_STATS` or `ORRERY_SCALAPACK_TABLE` is 1. Any thread may call it.
void count_call(const char* routine, Outcome outcome, double seconds);

}  // namespace orrery::scalapack

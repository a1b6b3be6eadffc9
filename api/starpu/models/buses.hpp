#pragma once

#include <starpu.h>

namespace orrery::starpu {

/// Since profiling was last switched on or the bus was last read.
starpu_profiling_bus_info bus_profile(int bus);
void reset_bus_profiles();

}  // namespace orrery::starpu

#pragma once

#include <starpu.h>

#include "assembly.hpp"

namespace orrery::starpu {

/// Gives the platform the cores and devices that the configuration lists, or else the variables
/// `STARPU_WORKERS_*ID`. Throws SettingError.
void list_hardware(const starpu_conf& conf, api::Platform& platform);

}  // namespace orrery::starpu

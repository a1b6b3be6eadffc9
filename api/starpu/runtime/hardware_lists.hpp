#pragma once

#include <starpu.h>

#include "assembly.hpp"

namespace orrery::starpu {

/// The cores and devices that the configuration lists, or else the variables `STARPU_WORKERS_*ID`. Throws
/// SettingError.
api::Platform::Choice listed_hardware(const starpu_conf& conf);

}  // namespace orrery::starpu

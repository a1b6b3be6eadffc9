#pragma once

#include <starpu.h>

#include "assembly.hpp"
#include "settings/table.hpp"

namespace orrery::starpu {

/// Overrides the fields for which a `STARPU_*` variable is set, unless they have precedence.
void apply_variables(starpu_conf& conf);

/// Adds the `ORRERY_*` settings that the configuration and the `STARPU_*` variables stand for, where the
/// environment does not have them already.
void add_settings(const starpu_conf& conf, core::Environment& environment);

/// Gives the platform the cores and devices that the configuration lists, or else the variables
/// `STARPU_WORKERS_*ID`. Throws SettingError.
void list_hardware(const starpu_conf& conf, api::Platform& platform);

}  // namespace orrery::starpu

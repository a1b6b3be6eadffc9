#pragma once

#include "assembly.hpp"

namespace orrery::starpu {

/// As `api::predicted_if_asked`, but only on CPUs, since programs call their accelerators' libraries
/// themselves.
api::Platform predicted_if_asked(api::Platform platform);

/// Null unless the run is a prediction.
core::Driver* virtual_time();

}  // namespace orrery::starpu

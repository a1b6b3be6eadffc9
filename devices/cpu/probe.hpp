#pragma once

#include "device/device.hpp"

namespace orrery::devices {

/// Measures one core's rates, in about a millisecond. The `worker` field is left for the caller.
core::Hardware probe_core();

}  // namespace orrery::devices

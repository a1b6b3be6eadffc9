#pragma once

#include <string_view>

#include "opencl/opencl.hpp"
#include "settings/table.hpp"

namespace orrery::devices::opencl {

/// Whether the driver with this library or platform name may have a device that the search wants.
bool may_offer(std::string_view driver, OpenClSearch search);

/// False if none of the drivers that the ICD loader would load may. Its first call loads them all, and ranks
/// several by their devices, at which PoCL starts a thread for every CPU.
bool is_worth_loading(OpenClSearch search, const core::Environment& environment);

}  // namespace orrery::devices::opencl

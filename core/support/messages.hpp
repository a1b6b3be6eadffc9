#pragma once

#include <string_view>

namespace orrery::core {

/// Prints one message on standard error, after "orrery: ".
void warn(std::string_view message);

}  // namespace orrery::core

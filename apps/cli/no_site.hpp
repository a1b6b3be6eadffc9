#pragma once

#include <orrery/runtime.hpp>

namespace orrery::cli {

/// The command gives this for the place of each call, so that messages and traces show no line of its source,
/// which would mean nothing to its users.
inline constexpr Runtime::Site no_site{};

}  // namespace orrery::cli

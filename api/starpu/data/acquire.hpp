#pragma once

#include "data/state.hpp"

namespace orrery::starpu {

/// Ends the accesses that the program has been granted and has not released.
void release_all(Handle& handle);

}  // namespace orrery::starpu

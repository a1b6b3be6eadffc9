#pragma once

#include <starpu.h>

#include <vector>

namespace orrery::starpu {

/// Those that have not been removed or destroyed.
std::vector<starpu_task*> tasks_of(starpu_task_bundle_t bundle);

}  // namespace orrery::starpu

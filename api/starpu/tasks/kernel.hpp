#pragma once

#include <orrery/task.hpp>

namespace orrery::starpu {

/// How the engine keeps and runs a `starpu_task`. The arguments are a `std::shared_ptr<Job>`.
extern const detail::Kernel task_kernel;
/// For one that runs nowhere.
extern const detail::Kernel empty_kernel;

}  // namespace orrery::starpu

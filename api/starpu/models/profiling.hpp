#pragma once

#include <starpu.h>

#include <atomic>
#include <cstdint>

namespace orrery::starpu {

inline std::atomic<bool> is_profiling{false};

enum class Activity : std::uint8_t { kernel, callback };

// For when profiling is on.
void profile_submission(starpu_task& task);
void profile_readiness(starpu_task& task);
void profile_start(starpu_task& task, Activity activity);
void profile_end(starpu_task& task, Activity activity);

/// Since profiling was last switched on or the worker was last read.
starpu_profiling_worker_info worker_profile(int worker);

}  // namespace orrery::starpu

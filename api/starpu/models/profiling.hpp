#pragma once

#include <starpu.h>

#include <atomic>

namespace orrery::starpu {

inline std::atomic<bool> is_profiling{false};

// For when profiling is on.
void profile_submission(starpu_task& task);
void profile_readiness(starpu_task& task);
void profile_start(starpu_task& task);

/// Since profiling was last switched on or the worker was last read.
starpu_profiling_worker_info worker_profile(int worker);

/// Since profiling was last switched on or the bus was last read.
starpu_profiling_bus_info bus_profile(int bus);
void reset_bus_profiles();

}  // namespace orrery::starpu

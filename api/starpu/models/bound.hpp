#pragma once

#include <starpu.h>

#include <atomic>
#include <orrery/task.hpp>

#include "models/share_out.hpp"

namespace orrery::starpu {

/// Between starpu_bound_start and starpu_bound_stop.
inline std::atomic<bool> is_recording_bound{false};
/// A recorded task is sized once it is ready, which may be after the recording has stopped.
inline std::atomic<bool> bound_awaits_tasks{false};

void bound_submission(starpu_task& task);
void bound_readiness(starpu_task& task, core::TaskView view);

/// The recorded tasks, with the milliseconds that the models now expect of them.
std::vector<Demand> recorded_demands();

}  // namespace orrery::starpu

#pragma once

#include <memory>
#include <optional>

#include <orrery/task.hpp>

#include "tasks/ending.hpp"

namespace orrery::starpu {

/// What the engine keeps of one submission of a `starpu_task`.
struct Submitted {
  std::shared_ptr<Job> job;
  std::optional<Ending> ending;
};

/// How the engine keeps and runs a `starpu_task`. The arguments are a `std::shared_ptr<Job>`.
extern const detail::Kernel task_kernel;
/// For one that runs nowhere.
extern const detail::Kernel empty_kernel;

// The steps of those kernels.
void on_ready(core::TaskView view);
void run(Job& job, const detail::KernelCall& call);
void on_finish(core::TaskView view);
void end_or_wait(core::TaskView view);

}  // namespace orrery::starpu

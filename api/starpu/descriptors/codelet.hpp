#pragma once

#include <starpu.h>

#include <optional>
#include <orrery/task.hpp>

// What a task's codelet says. Nothing is cached, since programs change codelets between tasks.
namespace orrery::starpu {

/// The name under which the engine reports and models the task; static lifetime.
const char* name_of(starpu_task& task);

inline unsigned buffer_count(const starpu_task& task) {
  return task.cl != nullptr ? STARPU_TASK_GET_NBUFFERS(&task) : 0;
}

/// What a codelet has where it gives no mode, and also the `STARPU_NONE` of StarPU 1.3.
inline constexpr starpu_data_access_mode no_mode = ORRERY_STARPU_NO_MODE;

/// `no_mode` for a buffer that is left out.
inline starpu_data_access_mode mode_of(const starpu_task& task, unsigned buffer) {
  starpu_data_access_mode mode = STARPU_TASK_GET_MODE(&task, buffer);
  if (mode == no_mode && buffer < STARPU_NMAXBUFS) mode = task.modes[buffer];
  return (mode & STARPU_NONE) != 0 ? no_mode : mode;
}

/// Whether the kernel wants the buffer in the host's memory, wherever it runs.
bool stays_on_host(const starpu_task& task, unsigned buffer);

/// Whether the task only takes a place in the order.
bool runs_nowhere(const starpu_task& task);
/// The kinds of worker that the task has a kernel for, and is allowed on.
detail::Kinds kinds_of(const starpu_task& task);

struct Implementation {
  starpu_cpu_func_t function = nullptr;
  bool is_asynchronous = false;
};

Implementation implementation_of(const starpu_codelet& codelet, DeviceKind kind, int variant);
std::optional<int> first_implementation(const starpu_codelet& codelet, DeviceKind kind, int first);
/// The first implementation from `first` on that the worker may run.
std::optional<int> variant_for(starpu_task& task, const Worker& worker, int first);

}  // namespace orrery::starpu

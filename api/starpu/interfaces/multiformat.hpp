#pragma once

#include <starpu.h>

namespace orrery::starpu {

/// On an accelerator's worker: calls the task's kernel with its multiformat operands in the device's format.
/// That format lasts for the one call, and what the kernel wrote is then converted back. A task with no such
/// operand is just called.
void call_in_device_format(starpu_cpu_func_t kernel, starpu_task& task, void** buffers);

}  // namespace orrery::starpu

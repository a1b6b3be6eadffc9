#pragma once

#include <span>

#include "data/datum.hpp"

namespace orrery::starpu {

/// Call it when a task's kernel has returned on that accelerator. What the kernel changed in the interfaces
/// of the data that it writes then holds on every node.
void adopt_changes_of_kernel(std::span<const core::Operand> operands, unsigned node);

}  // namespace orrery::starpu

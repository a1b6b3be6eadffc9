#pragma once

#include <span>

#include <orrery/opencl_context.hpp>

#include "opencl/programs.hpp"

namespace orrery::devices::opencl {

/// Enqueues a kernel on the context's queue, and returns the command's event, or null if the range is empty.
/// Throws Error, naming the kernel, if the arguments or ranges do not suit it.
Owned<cl_event> launch(const OpenClContext& context, const detail::BuiltKernel& kernel,
                       const OpenClRange& global, const OpenClRange* local,
                       std::span<const detail::OpenClArgument> arguments);

}  // namespace orrery::devices::opencl

#pragma once

#include "device/device.hpp"
#include "opencl/calls.hpp"

namespace orrery::devices::opencl {

/// Measures the rates of the device that `worker` describes. Throws Error.
core::Hardware probe(cl_context context, cl_device_id device, Worker worker);

}  // namespace orrery::devices::opencl

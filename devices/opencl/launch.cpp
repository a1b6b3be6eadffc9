#include "opencl/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <orrery/error.hpp>

namespace orrery::devices::opencl {
namespace {

using detail::BuiltKernel;
using detail::OpenClArgument;

constexpr std::string_view convention = "a pointer fills two, `__global T* buffer, long offset`";

/// Implementations would take a number of the right size for a buffer's handle, and crash.
void set_parameter(const BuiltKernel& kernel, cl_uint index, const void* value, std::size_t bytes,
                   bool is_buffer) {
  const auto space = kernel.parameters[index];
  if (space != 0 && is_buffer == (space == CL_KERNEL_ARG_ADDRESS_PRIVATE)) {
    throw Error{
        fmt::format("parameter {} is given a {}; {}", index + 1, is_buffer ? "buffer" : "value", convention)};
  }
  if (const cl_int result = clSetKernelArg(kernel.handle.get(), index, bytes, value); result != CL_SUCCESS) {
    throw Error{fmt::format("parameter {} does not take {} bytes: {}", index + 1, bytes, describe(result))};
  }
}

void set_arguments(const OpenClContext& context, const BuiltKernel& kernel,
                   std::span<const OpenClArgument> arguments) {
  const std::size_t filled = arguments.size() + std::ranges::count_if(arguments, &OpenClArgument::is_pointer);
  if (filled != kernel.parameters.size()) {
    throw Error{fmt::format("it has {} parameters, and the arguments fill {}; {}", kernel.parameters.size(),
                            filled, convention)};
  }
  cl_uint index = 0;
  for (const OpenClArgument& argument : arguments) {
    if (!argument.is_pointer) {
      set_parameter(kernel, index++, argument.address, argument.bytes, false);
      continue;
    }
    const OpenClLocation location = context.locate(argument.address);
    if (location.offset % argument.bytes != 0) {
      throw Error{fmt::format(
          "parameter {} is {} bytes into its operand, which is no whole number of its {}-byte elements",
          index + 1, location.offset, argument.bytes)};
    }
    const auto offset = static_cast<cl_long>(location.offset / argument.bytes);
    set_parameter(kernel, index++, static_cast<const void*>(&location.buffer), sizeof(cl_mem), true);
    set_parameter(kernel, index++, &offset, sizeof offset, false);
  }
}

std::array<std::size_t, 3> sizes_of(const OpenClRange& range) {
  std::array<std::size_t, 3> sizes{1, 1, 1};
  for (unsigned axis = 0; axis < range.dimensions; ++axis) {
    if (range.sizes[axis] < 0) throw Error{fmt::format("a range has the size {}", range.sizes[axis])};
    sizes[axis] = range.sizes[axis];
  }
  return sizes;
}

}  // namespace

Owned<cl_event> launch(const OpenClContext& context, const BuiltKernel& kernel, const OpenClRange& global,
                       const OpenClRange* local, std::span<const OpenClArgument> arguments) try {
  const auto items = sizes_of(global);
  if (std::ranges::count(items, 0) != 0) return nullptr;
  const auto group = sizes_of(local != nullptr ? *local : global);
  if (local != nullptr && local->dimensions != global.dimensions) {
    throw Error{"the global and local ranges differ in their number of dimensions"};
  }
  set_arguments(context, kernel, arguments);
  cl_event event = nullptr;
  check(clEnqueueNDRangeKernel(context.queue(), kernel.handle.get(), global.dimensions, nullptr, items.data(),
                               local != nullptr ? group.data() : nullptr, 0, nullptr, &event),
        "clEnqueueNDRangeKernel");
  return Owned<cl_event>{event};
} catch (const Error& error) {
  throw Error{fmt::format("the OpenCL kernel '{}' cannot be launched: {}", kernel.name, error.what())};
}

}  // namespace orrery::devices::opencl

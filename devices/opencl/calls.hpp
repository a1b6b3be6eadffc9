#pragma once

#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace orrery::devices::opencl {

const char* name_of_error(cl_int error);
/// The name of an error code, with its number.
std::string describe(cl_int error);

/// Throws Error, naming the call, unless it succeeded.
void check(cl_int result, std::string_view call);

/// Returns the error and the build log, or nothing if it succeeds.
std::string build_program(cl_program program, cl_device_id device, const std::string& options);

struct Release {
  void operator()(cl_command_queue queue) const { clReleaseCommandQueue(queue); }
  void operator()(cl_context context) const { clReleaseContext(context); }
  void operator()(cl_event event) const { clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
  void operator()(cl_mem buffer) const { clReleaseMemObject(buffer); }
  void operator()(cl_program program) const { clReleaseProgram(program); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls one of the clCreate functions, whose last parameter is for the error. Throws Error.
template <class Function, class... Arguments>
auto create(std::string_view call, Function function, Arguments... arguments) {
  cl_int result = CL_SUCCESS;
  auto* handle = function(arguments..., &result);
  check(result, call);
  return Owned<decltype(handle)>{handle};
}

/// Calls one of the clGet...Info functions. What the implementation will not tell is zero or empty.
template <class Value, class Function, class... Arguments>
Value query(Function function, Arguments... arguments) {
  Value value{};
  if constexpr (std::is_same_v<Value, std::string>) {
    std::size_t bytes = 0;
    function(arguments..., 0, nullptr, &bytes);
    value.resize(bytes);
    function(arguments..., bytes, value.data(), nullptr);
    value.erase(value.find_last_not_of(std::string_view{" \n\0", 3}) + 1);
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles.
    function(arguments..., sizeof(Value), static_cast<void*>(&value), nullptr);
  }
  return value;
}

template <class Value>
Value property(cl_device_id device, cl_device_info name) {
  return query<Value>(clGetDeviceInfo, device, name);
}

}  // namespace orrery::devices::opencl

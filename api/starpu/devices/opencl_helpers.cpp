// The devices, kernels and errors of starpu_opencl.h.

#include <fmt/format.h>

#include <cstdarg>

#include "devices/opencl_accelerator.hpp"
#include "runtime/base.hpp"
#include "support/messages.hpp"

using namespace orrery::starpu;

namespace {

OpenClAccelerator& device_with(int id) noexcept {
  return *guarded([&] { return &OpenClAccelerator::with_id(id); });
}

OpenClAccelerator& local_device() noexcept {
  return *guarded([] { return &OpenClAccelerator::local(); });
}

std::string error_line(const char* function, const char* file, int line, const char* message, cl_int status) {
  return fmt::format("OpenCL failed in {} ({}:{}): {}{}", function, file, line,
                     message != nullptr ? fmt::format("{}: ", message) : "", opencl::describe(status));
}

}  // namespace

void starpu_opencl_get_context(int device, cl_context* context) { *context = device_with(device).context(); }
void starpu_opencl_get_device(int device, cl_device_id* id) { *id = device_with(device).device(); }
void starpu_opencl_get_queue(int device, cl_command_queue* queue) { *queue = device_with(device).queue(); }
void starpu_opencl_get_current_context(cl_context* context) { *context = local_device().context(); }
void starpu_opencl_get_current_queue(cl_command_queue* queue) { *queue = local_device().queue(); }

int starpu_opencl_load_kernel(cl_kernel* kernel, cl_command_queue* queue, starpu_opencl_program* program,
                              const char* name, int device) {
  starpu_opencl_get_queue(device, queue);
  cl_int status = CL_INVALID_PROGRAM;
  cl_program built = program->programs[device];
  *kernel = built != nullptr ? clCreateKernel(built, name, &status) : nullptr;
  return status;
}

int starpu_opencl_set_kernel_args(cl_int* error, cl_kernel* kernel, ...) {
  va_list arguments;
  va_start(arguments, kernel);
  *error = CL_SUCCESS;
  int count = 0;
  // The list ends with a plain 0, so only the lower half of each size can be trusted.
  while (const auto bytes = static_cast<unsigned>(va_arg(arguments, std::size_t))) {
    *error = clSetKernelArg(*kernel, count, bytes, va_arg(arguments, void*));
    if (*error != CL_SUCCESS) break;
    ++count;
  }
  va_end(arguments);
  return count;
}

int starpu_opencl_release_kernel(cl_kernel kernel) { return clReleaseKernel(kernel); }

int starpu_opencl_collect_stats(cl_event /*event*/) { return 0; }

const char* starpu_opencl_error_string(cl_int status) { return opencl::name_of_error(status); }

void starpu_opencl_display_error(const char* function, const char* file, int line, const char* message,
                                 cl_int status) {
  guarded([&] { orrery::core::warn(error_line(function, file, line, message, status)); });
}

void starpu_opencl_report_error(const char* function, const char* file, int line, const char* message,
                                cl_int status) {
  guarded([&] { fail(error_line(function, file, line, message, status)); });
}

// The allocations and copies of starpu_opencl.h.

#include <starpu_data_interfaces.h>

#include <cerrno>

#include "devices/opencl_accelerator.hpp"
#include "runtime/base.hpp"

using namespace orrery::starpu;

namespace {

Spot on_host(void* address) { return {0, reinterpret_cast<std::uintptr_t>(address)}; }

Spot in_buffer(unsigned node, cl_mem buffer, std::size_t offset) {
  return {node, reinterpret_cast<std::uintptr_t>(buffer), offset};
}

cl_int start_copy(Spot from, Spot to, std::size_t bytes, cl_event* event, int* result) noexcept {
  return guarded([&] {
    OpenClAccelerator& device = OpenClAccelerator::at(to.node != 0 ? to.node : from.node);
    if (from.node != 0 && OpenClAccelerator::at(from.node).context() != device.context()) {
      starpu_interface_copy(from.buffer, from.offset, from.node, to.buffer, to.offset, to.node, bytes,
                            nullptr);
      bytes = 0;  // What remains only gives the event.
    }
    const cl_int status = device.start_copy(from, to, bytes, event);
    if (result != nullptr && status == CL_SUCCESS) *result = event != nullptr ? -EAGAIN : 0;
    return status;
  });
}

}  // namespace

cl_int starpu_opencl_allocate_memory(int device, cl_mem* buffer, size_t bytes, cl_mem_flags flags) {
  cl_int status = CL_SUCCESS;
  *buffer = guarded([&] { return OpenClAccelerator::with_id(device).make_buffer(bytes, flags, status); });
  return status;
}

cl_int starpu_opencl_copy_ram_to_opencl(void* from, unsigned /*from_node*/, cl_mem to, unsigned to_node,
                                        size_t bytes, size_t offset, cl_event* event, int* result) {
  return start_copy(on_host(from), in_buffer(to_node, to, offset), bytes, event, result);
}

cl_int starpu_opencl_copy_opencl_to_ram(cl_mem from, unsigned from_node, void* to, unsigned /*to_node*/,
                                        size_t bytes, size_t offset, cl_event* event, int* result) {
  return start_copy(in_buffer(from_node, from, offset), on_host(to), bytes, event, result);
}

cl_int starpu_opencl_copy_opencl_to_opencl(cl_mem from, unsigned from_node, size_t from_offset, cl_mem to,
                                           unsigned to_node, size_t to_offset, size_t bytes, cl_event* event,
                                           int* result) {
  return start_copy(in_buffer(from_node, from, from_offset), in_buffer(to_node, to, to_offset), bytes, event,
                    result);
}

cl_int starpu_opencl_copy_async_sync(uintptr_t from, size_t from_offset, unsigned from_node, uintptr_t to,
                                     size_t to_offset, unsigned to_node, size_t bytes, cl_event* event) {
  int result = 0;
  const cl_int status =
      start_copy({from_node, from, from_offset}, {to_node, to, to_offset}, bytes, event, &result);
  if (status != CL_SUCCESS) STARPU_OPENCL_REPORT_ERROR(status);
  return result;
}

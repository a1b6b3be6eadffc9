#include "devices/opencl_accelerator.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <bit>

#include "runtime/base.hpp"

namespace orrery::starpu {
namespace {

cl_mem memory_of(std::uintptr_t buffer) { return std::bit_cast<cl_mem>(buffer); }

cl_int enqueue_copy(cl_command_queue queue, Spot from, Spot to, std::size_t bytes, cl_event* event) {
  if (bytes == 0) return clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
  if (from.node == 0) {
    return clEnqueueWriteBuffer(queue, memory_of(to.buffer), CL_FALSE, to.offset, bytes, from.address(), 0,
                                nullptr, event);
  }
  if (to.node == 0) {
    return clEnqueueReadBuffer(queue, memory_of(from.buffer), CL_FALSE, from.offset, bytes, to.address(), 0,
                               nullptr, event);
  }
  return clEnqueueCopyBuffer(queue, memory_of(from.buffer), memory_of(to.buffer), from.offset, to.offset,
                             bytes, 0, nullptr, event);
}

}  // namespace

std::unique_ptr<Accelerator> make_opencl_accelerator(core::Device& device, int id) {
  if (id >= STARPU_MAXOPENCLDEVS)
    fail(
        fmt::format("a rank can have at most {} OpenCL devices: lower STARPU_NOPENCL", STARPU_MAXOPENCLDEVS));
  return std::make_unique<OpenClAccelerator>(dynamic_cast<opencl::OpenClDevice&>(device), id);
}

OpenClAccelerator& OpenClAccelerator::with_id(int id) {
  const auto found = accelerators_of<OpenClAccelerator>();
  if (id < 0 || id >= std::ssize(found))
    fail(fmt::format("there is no OpenCL device {}: this rank has {}", id, found.size()));
  return *found[id];
}

OpenClAccelerator& OpenClAccelerator::at(unsigned node) {
  auto* found = dynamic_cast<OpenClAccelerator*>(&accelerator_at(node));
  if (found == nullptr) fail(fmt::format("memory node {} is not an OpenCL device's", node));
  return *found;
}

OpenClAccelerator& OpenClAccelerator::local() {
  auto* found = dynamic_cast<OpenClAccelerator*>(accelerator_of(here().worker));
  if (found == nullptr) fail("only an OpenCL worker has a current OpenCL context and queue");
  return *found;
}

cl_command_queue OpenClAccelerator::queue() const {
  const auto* running = static_cast<OpenClContext*>(running_context());
  return running != nullptr ? running->queue() : device_.compute_queue(0);
}

void OpenClAccelerator::prepare_kernel(bool is_asynchronous) {
  if (!is_asynchronous) static_cast<OpenClContext*>(here().device_context)->synchronize();
}

std::uintptr_t OpenClAccelerator::piece(std::byte* block, std::size_t offset, std::size_t bytes) {
  return bytes != 0 ? reinterpret_cast<std::uintptr_t>(device_.buffers().piece(block, offset, bytes)) : 0;
}

cl_mem OpenClAccelerator::make_buffer(std::size_t bytes, cl_mem_flags flags, cl_int& status) {
  return device_.buffers().make(bytes, flags, status).release();
}

std::uintptr_t OpenClAccelerator::allocate(std::size_t bytes) {
  cl_int status = CL_SUCCESS;
  return reinterpret_cast<std::uintptr_t>(make_buffer(bytes, CL_MEM_READ_WRITE, status));
}

void OpenClAccelerator::free(std::uintptr_t buffer) { clReleaseMemObject(memory_of(buffer)); }

void OpenClAccelerator::copy(Spot from, Spot to, std::size_t bytes) {
  opencl::check(start_copy(from, to, bytes, nullptr), "a copy on an OpenCL device");
}

bool OpenClAccelerator::copy_by_method(const starpu_data_copy_methods& methods, const InterfaceCopy& copy) {
  const auto blocking = copy.from_node == 0 ? methods.ram_to_opencl : methods.opencl_to_ram;
  const auto queued = copy.from_node == 0 ? methods.ram_to_opencl_async : methods.opencl_to_ram_async;
  if (blocking == nullptr && queued == nullptr) return false;
  cl_event event = nullptr;
  blocking != nullptr ? copy.call(blocking) : copy.call(queued, &event);
  if (const opencl::Owned<cl_event> own{event}) opencl::check(clWaitForEvents(1, &event), "clWaitForEvents");
  return true;
}

cl_int OpenClAccelerator::start_copy(Spot from, Spot to, std::size_t bytes, cl_event* event) {
  cl_command_queue on = running_context() != nullptr ? queue() : device_.buffers().queue();
  cl_event copied = nullptr;
  if (const cl_int status = enqueue_copy(on, from, to, bytes, &copied); status != CL_SUCCESS) return status;
  if (event != nullptr) {
    *event = copied;
    return clFlush(on);
  }
  const opencl::Owned<cl_event> own{copied};
  return clWaitForEvents(1, &copied);
}

}  // namespace orrery::starpu

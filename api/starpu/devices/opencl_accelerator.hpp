#pragma once

#include <starpu_opencl.h>

#include "devices/accelerator.hpp"
#include "opencl/opencl_device.hpp"

namespace orrery::starpu {

namespace opencl = devices::opencl;

class OpenClAccelerator final : public Accelerator {
 public:
  OpenClAccelerator(opencl::OpenClDevice& device, int id) : device_{device}, id_{id} {}

  // These end the job if there is no such device.
  static OpenClAccelerator& with_id(int id);
  static OpenClAccelerator& at(unsigned node);
  static OpenClAccelerator& local();

  int id() const override { return id_; }
  cl_context context() const { return device_.context(); }
  cl_device_id device() const { return device_.id(); }
  /// Within a kernel, its own; otherwise the first.
  cl_command_queue queue() const;

  void prepare_kernel(bool is_asynchronous) override;

  bool buffers_are_addresses() const override { return false; }
  std::uintptr_t piece(std::byte* block, std::size_t offset, std::size_t bytes) override;
  std::uintptr_t allocate(std::size_t bytes) override;
  void free(std::uintptr_t buffer) override;
  void copy(Spot from, Spot to, std::size_t bytes) override;
  bool copy_by_method(const starpu_data_copy_methods& methods, const InterfaceCopy& copy) override;

  /// Null, with the reason in `status`, if the device refuses.
  cl_mem make_buffer(std::size_t bytes, cl_mem_flags flags, cl_int& status);
  /// Each end is in this device's context or on the host. With no `event` to give, it has ended on return.
  /// Within a kernel it follows the kernel's earlier work.
  cl_int start_copy(Spot from, Spot to, std::size_t bytes, cl_event* event);

 private:
  opencl::OpenClDevice& device_;
  int id_;
};

}  // namespace orrery::starpu

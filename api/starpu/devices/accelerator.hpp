#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "devices/hooks.hpp"

struct starpu_data_copy_methods;

namespace orrery::core {
class Device;
}

namespace orrery::starpu {

/// Between the host and an accelerator, either way.
struct InterfaceCopy {
  /// Throws Error if the method fails.
  template <class Method, class... More>
  void call(Method method, More... more) const {
    check(method(from, from_node, to, to_node, more...));
  }
  static void check(int outcome);

  void* from;
  unsigned from_node;
  void* to;
  unsigned to_node;
};

/// One of the engine's devices as a StarPU program sees it. Any thread may call, and errors throw.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  virtual int id() const = 0;
  /// On its worker. `here().device_context` is set.
  virtual void prepare_kernel(bool is_asynchronous) = 0;

  virtual bool buffers_are_addresses() const = 0;
  virtual std::uintptr_t piece(std::byte* block, std::size_t offset, std::size_t bytes) = 0;
  virtual std::uintptr_t allocate(std::size_t bytes) = 0;
  virtual void free(std::uintptr_t buffer) = 0;
  /// Each end is on this device or on the host, and not both on the host. It has ended on return.
  virtual void copy(Spot from, Spot to, std::size_t bytes) = 0;
  /// Likewise, by the method for this kind of device. Returns false if there is none.
  virtual bool copy_by_method(const starpu_data_copy_methods& methods, const InterfaceCopy& copy) = 0;

 protected:
  /// Null unless the calling thread is in one of this device's kernels.
  void* running_context() const;
};

std::unique_ptr<Accelerator> make_cuda_accelerator(core::Device& device);
std::unique_ptr<Accelerator> make_opencl_accelerator(core::Device& device, int id);

/// In the order of their workers, and of their memory nodes.
std::span<const std::unique_ptr<Accelerator>> accelerators();
/// Throws UsageError if the node is not an accelerator's.
Accelerator& accelerator_at(unsigned node);
/// Null for a CPU worker, or a number that is no worker's.
Accelerator* accelerator_of(int worker);

template <class Kind>
std::vector<Kind*> accelerators_of() {
  std::vector<Kind*> found;
  for (const auto& accelerator : accelerators()) {
    if (auto* own = dynamic_cast<Kind*>(accelerator.get())) found.push_back(own);
  }
  return found;
}

}  // namespace orrery::starpu

#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

struct starpu_data_copy_methods;

namespace orrery::detail {
struct KernelCall;
}
namespace orrery::core {
class Device;
}

/// A *buffer* is what StarPU's allocations return: an address on the host and for CUDA, a `cl_mem` for
/// OpenCL.
namespace orrery::starpu {

/// What any device allows as the offset of a piece.
inline constexpr std::size_t piece_alignment = 512;

struct Spot {
  unsigned node;
  std::uintptr_t buffer;
  std::size_t offset = 0;

  /// Where buffers are addresses.
  std::byte* address() const { return std::bit_cast<std::byte*>(buffer + offset); }
  Spot after(std::size_t bytes) const { return {node, buffer, offset + bytes}; }
};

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

  /// CUDA's own number for a CUDA device; for any other, its position among those of its kind.
  virtual int id() const = 0;
  /// On its worker. `here().device_context` is set.
  virtual void prepare_kernel(bool is_asynchronous) = 0;

  /// If not, a later block at the same address has other buffers, so pieces must be asked for at every use.
  virtual bool buffers_are_addresses() const = 0;
  /// The buffer for part of one of the engine's blocks. It lives as long as the block, and needs no release.
  virtual std::uintptr_t piece(std::byte* block, std::size_t offset, std::size_t bytes) = 0;
  /// Outside the engine's budget. 0 if the device is full. `bytes` must not be 0.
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

/// On a device's worker: runs `kernel` with the device's stream or queue as the local one. Unless it is
/// asynchronous, its inputs have arrived and earlier kernels have ended when it starts.
void run_on_device(const detail::KernelCall& call, bool is_asynchronous, const std::function<void()>& kernel);

}  // namespace orrery::starpu

#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace orrery::detail {
struct KernelCall;
}

/// What the rest of the front end asks of CUDA and OpenCL devices. Any thread may call, and errors throw.
/// A *buffer* is what StarPU's allocations return: an address on the host and for CUDA, a `cl_mem` for
/// OpenCL.
namespace orrery::starpu {

/// On a device's worker: runs `kernel` with the device's stream or queue as the local one. Unless it is
/// asynchronous, its inputs have arrived and earlier kernels have ended when it starts.
void run_on_device(const detail::KernelCall& call, bool is_asynchronous, const std::function<void()>& kernel);

/// CUDA's own number for a CUDA worker's device; for any other worker, its position among those of its kind.
int device_id_of(int worker);

/// What any device allows as the offset of a piece.
inline constexpr std::size_t piece_alignment = 512;
/// The buffer for part of one of the engine's blocks on an accelerator. It lives as long as the block, and
/// needs no release.
std::uintptr_t piece_on_device(unsigned node, std::byte* block, std::size_t offset, std::size_t bytes);
/// If not, a later block at the same address has other buffers, so pieces must be asked for at every use.
bool buffers_are_addresses(unsigned node);

/// Outside the engine's budget. 0 if the device is full, or `bytes` is 0.
std::uintptr_t allocate_on_device(unsigned node, std::size_t bytes);
void free_on_device(unsigned node, std::uintptr_t buffer);

struct Spot {
  unsigned node;
  std::uintptr_t buffer;
  std::size_t offset = 0;

  /// Where buffers are addresses.
  std::byte* address() const { return std::bit_cast<std::byte*>(buffer + offset); }
};
/// Between the host and an accelerator, or within one. It has ended on return.
void copy_between_nodes(Spot from, Spot to, std::size_t bytes);

/// Makes host memory fit for direct copies, also those of handles that lie within it. Returns false if that
/// is not worth it or not possible, as when Orrery is not running.
bool pin(void* block, std::size_t bytes);
/// For a block that `pin` took. Shutdown unpins all.
void unpin(void* block);

}  // namespace orrery::starpu

#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "memory/pool.hpp"

namespace orrery::core {

/// The runtime's own host memory, pinned for the accelerators when it is first allocated.
/// Any thread may call it.
class HostMemory {
 public:
  /// For a prediction, fresh blocks hold zeros, and take no memory until they are written.
  HostMemory(std::vector<Device*> devices, std::size_t budget, bool is_predicted = false);
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory();

  /// Below this, a driver's own staging is as fast as a pinned copy.
  static constexpr std::size_t smallest_pinned = 64 << 10;

  /// Throws `Error` when the host has no more.
  std::byte* allocate(std::size_t bytes);
  void free(std::byte* block, std::size_t bytes) { pool_.free(block, bytes); }
  void set_budget(std::size_t bytes) { pool_.set_budget(bytes); }
  bool is_predicted() const { return is_predicted_; }
  std::size_t in_use() const { return pool_.in_use(); }
  std::size_t peak_in_use() const { return pool_.peak_in_use(); }

  /// Returns false if the block is too small to be worth pinning, or cannot be pinned. A block that lies
  /// within a pinned one shares its pin, which lasts until both are unpinned.
  bool pin(std::byte* block, std::size_t bytes);
  void unpin(std::byte* block);
  bool is_pinned(std::byte* block, std::size_t bytes);

 private:
  struct Pin {
    std::byte* end;
    Device* device;
    std::size_t users = 1;
  };
  using Pins = std::map<std::byte*, Pin>;

  std::byte* allocate_fresh(std::size_t bytes);
  /// In huge pages, blocks that lie a multiple of 1 MiB apart do so in physical memory too. Intel's cores
  /// then take a load from one to depend on a store to the other, and a stencil runs up to 7 times slower. So
  /// a large block starts some pages into its mapping, and a block of a round size in a slab has a page after
  /// it.
  bool is_staggered(std::size_t bytes) const;
  std::size_t mapped_bytes(std::size_t bytes) const;
  void unmap_fresh(std::byte* block, std::size_t bytes) const;
  /// Blocks that are smaller than a huge page lie side by side, so that they get such pages too.
  std::byte* cut_from_slab(std::size_t bytes);
  bool is_mapped(std::size_t bytes) const;
  Pins::iterator pin_around(std::byte* address);

  std::vector<Device*> devices_;
  bool is_predicted_;
  bool is_limited_;
  std::atomic<std::size_t> large_blocks_{0};
  std::mutex mutex_;
  Pins pins_;
  /// Mapped, and not yet given out.
  std::span<std::byte> slab_;
  Pool pool_;  ///< Last, since it calls `unpin` when it is destroyed.
};

}  // namespace orrery::core

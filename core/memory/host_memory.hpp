#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "memory/domains.hpp"
#include "memory/pool.hpp"
#include "memory/shared_heap.hpp"

namespace orrery::core {

/// The runtime's own host memory, pinned for the accelerators when it is first allocated.
/// Any thread may call it.
class HostMemory {
 public:
  /// Each NUMA domain has a pool of its own, unless there is a budget. For a prediction, fresh blocks hold
  /// zeros, and take no memory until they are written.
  HostMemory(std::vector<Device*> devices, std::size_t budget, bool is_predicted = false,
             std::vector<Domains::Binder> domains = {});
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory();

  /// Below this, a driver's own staging is as fast as a pinned copy.
  static constexpr std::size_t smallest_pinned = 64 << 10;

  /// Less is quicker to copy than to share, and would waste much of a page.
  static constexpr std::size_t smallest_shared = 3841;

  /// From now on, blocks may be shared with the host's other ranks. Call it while no data is in use.
  void start_sharing();
  /// Null until then, and always in a prediction or under a limit.
  SharedHeap* shared() const { return shared_.get(); }

  /// The block is a shared one if that is wanted and possible. Throws `Error` when the host has no more.
  std::byte* allocate(std::size_t bytes, std::size_t domain = 0, bool is_for_neighbours = false);
  /// With the domain that it was allocated in. A shared block lives on while other ranks hold it.
  void free(std::byte* block, std::size_t bytes, std::size_t domain = 0);
  /// Returns the free blocks to the system.
  void release_unused();
  void set_budget(std::size_t bytes) { pools_.front().set_budget(bytes); }
  bool is_predicted() const { return is_predicted_; }
  std::size_t in_use() const;
  std::size_t peak_in_use() const { return std::max(pools_.front().peak_in_use(), peak_of_all_.load()); }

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

  /// Applies a pool's rule to all the pools and the shared heap together: free blocks may add a quarter to
  /// the peak, and no more.
  void balance();
  std::byte* allocate_fresh(std::size_t bytes, std::size_t domain);
  /// In huge pages, blocks that lie a multiple of 1 MiB apart do so in physical memory too. Intel's cores
  /// then take a load from one to depend on a store to the other, and a stencil runs up to 7 times slower. On
  /// AMD's, blocks that lie whole pages apart may evict each other from the first cache. So a large block
  /// starts some way into its mapping, and a block of a round size in a slab has a page after it.
  bool is_staggered(std::size_t bytes) const;
  std::size_t mapped_bytes(std::size_t bytes) const;
  void unmap_fresh(std::byte* block, std::size_t bytes) const;
  /// Blocks that are smaller than a huge page lie side by side, so that they get such pages too.
  std::byte* cut_from_slab(std::size_t bytes, std::span<std::byte>& slab);
  bool is_mapped(std::size_t bytes) const;
  Pins::iterator pin_around(std::byte* address);

  std::vector<Device*> devices_;
  bool is_predicted_;
  bool is_limited_;
  std::atomic<std::size_t> large_blocks_{0};
  std::mutex mutex_;
  Pins pins_;
  std::vector<Domains::Binder> domains_;
  /// For each pool: mapped, and not yet given out.
  std::vector<std::span<std::byte>> slabs_;
  std::atomic<std::size_t> peak_of_all_{0};
  std::atomic<std::size_t> held_after_trim_{0};
  // Last, since they call `unpin` when they are destroyed.
  std::deque<Pool> pools_;
  std::unique_ptr<SharedHeap> shared_;
};

}  // namespace orrery::core

#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "interfaces/device.hpp"
#include "memory/pool.hpp"

namespace orrery::core {

/// The runtime's own host memory, pinned for the accelerators when it is first allocated.
/// Any thread may call it.
class HostMemory {
 public:
  HostMemory(std::vector<Device*> devices, std::size_t budget);

  /// Throws `Error` when the host has no more.
  std::byte* allocate(std::size_t bytes);
  void free(std::byte* block, std::size_t bytes) { pool_.free(block, bytes); }
  std::size_t peak_in_use() const { return pool_.peak_in_use(); }

  /// Returns false if the block is too small to be worth pinning, or cannot be pinned.
  bool pin(std::byte* block, std::size_t bytes);
  void unpin(std::byte* block);

 private:
  std::byte* allocate_fresh(std::size_t bytes);

  std::vector<Device*> devices_;
  std::mutex mutex_;
  std::unordered_map<std::byte*, Device*> pinned_by_;
  Pool pool_;  ///< Last, since it unpins when it is destroyed.
};

}  // namespace orrery::core

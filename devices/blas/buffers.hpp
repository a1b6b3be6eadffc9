#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

namespace orrery::devices {

/// OpenBLAS's `blas_memory_alloc` and `blas_memory_free`, from which each of its calls takes a work buffer.
struct BlasAllocator {
  void* (*allocate)(int position) = nullptr;
  void (*free)(void* buffer) = nullptr;
};

/// The address space that a work buffer takes in OpenBLAS's usual builds.
inline constexpr std::size_t blas_buffer_bytes = std::size_t{129} << 20;

/// Stands in front of OpenBLAS's allocator, which has three faults. The serial build takes no lock, and gives
/// one buffer to two threads. The table of buffers has a fixed size, and its overflow crashes. And a mapping
/// that fails is retried for ever. This class keeps every buffer that it gets, and any thread may call it.
class BlasBuffers {
 public:
  /// How many buffers come from OpenBLAS, whose table has at least 25 places beside those of its own threads.
  /// Further ones are mapped here.
  static constexpr std::size_t most_borrowed = 24;

  explicit BlasBuffers(BlasAllocator allocator) : allocator_{allocator} {}

  /// Without room for another buffer, it waits for one that a call is using. Null if there is none.
  void* take(int position);
  void give_back(void* address);
  /// Maps the first buffer, unless there is one. Returns false if there is no room for it.
  bool reserve();

 private:
  struct Buffer {
    void* address;
    std::thread::id user;
    /// One of OpenBLAS's own threads has it, and may never give it back.
    bool is_kept = false;
  };

  Buffer* find_or_map(std::size_t spare_bytes);
  std::size_t buffer_bytes() const;

  BlasAllocator allocator_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<Buffer> buffers_;
};

}  // namespace orrery::devices

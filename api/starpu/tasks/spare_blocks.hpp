#pragma once

#include <malloc.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "support/spin_lock.hpp"

namespace orrery::starpu {

/// Recycles what one thread allocates for each task and another frees, for which `malloc` has both take its
/// lock. Each block is one of `malloc`'s, since programs free some themselves. Any thread may call it.
template <std::size_t bytes>
class SpareBlocks {
 public:
  /// Throws std::bad_alloc.
  static void* take() {
    Batch*& hand = own_batch;
    if (hand == nullptr || hand->count == 0) trade(full, empty);
    if (hand->count == 0) return allocate();
    void* block = hand->blocks[--hand->count];
    // Another core used it last.
    for (std::size_t offset = 0; hand->count != 0 && offset < bytes; offset += core::cache_line)
      __builtin_prefetch(static_cast<std::byte*>(hand->blocks[hand->count - 1]) + offset, 1);
    return block;
  }

  /// For any block of `malloc`'s that has at least that size.
  static void give(void* block) {
    Batch*& hand = own_batch;
    if (hand == nullptr || hand->count == batch_size) trade(empty, full);
    if (hand->count == batch_size) return std::free(block);
    hand->blocks[hand->count++] = block;
  }

 private:
#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t batch_size = 0;  // Or a use after `give` would go unnoticed.
#else
  static constexpr std::size_t batch_size = 32;
#endif
  /// Enough for the default window.
  static constexpr std::size_t most_batches = 512;

  struct Batch {
    Batch* next = nullptr;
    std::size_t count = 0;
    std::array<void*, batch_size> blocks;
  };
  struct Pile {
    Batch* top = nullptr;
    std::size_t size = 0;
  };
  struct AtThreadExit {
    ~AtThreadExit() {
      while (own_batch->count != 0) std::free(own_batch->blocks[--own_batch->count]);
      delete std::exchange(own_batch, nullptr);
    }
  };

  static void* allocate() {
    if (void* block = std::malloc(bytes)) return block;
    throw std::bad_alloc{};
  }

  /// Leaves the thread with a batch, which is the same one if there is no better.
  [[gnu::noinline]] static void trade(Pile& wanted, Pile& spent) {
    if (own_batch == nullptr) {
      own_batch = new Batch;
      static thread_local const AtThreadExit tidy;
      return;
    }
    const bool wants_room = &wanted == &empty;
    const std::scoped_lock lock{piles_lock};
    if (batch_size == 0 || (wants_room ? full.size == most_batches : full.size == 0)) return;
    Batch* next = wanted.top != nullptr ? wanted.top : new Batch;
    wanted = {next->next, wanted.size - (wanted.top != nullptr ? 1 : 0)};
    own_batch->next = spent.top;
    spent = {std::exchange(own_batch, next), spent.size + 1};
  }

  static constinit inline thread_local Batch* own_batch = nullptr;
  alignas(core::cache_line) static inline core::SpinLock piles_lock;
  static constinit inline Pile full;
  static constinit inline Pile empty;
};

/// For `std::allocate_shared`.
template <class T>
struct SpareAllocator {
  using value_type = T;

  SpareAllocator() = default;
  template <class Other>
  SpareAllocator(SpareAllocator<Other> /*other*/) {}

  T* allocate(std::size_t /*one*/) { return static_cast<T*>(SpareBlocks<sizeof(T)>::take()); }
  void deallocate(T* block, std::size_t /*one*/) { SpareBlocks<sizeof(T)>::give(block); }
  bool operator==(const SpareAllocator&) const = default;
};

/// The least that a task's values are packed in.
inline constexpr std::size_t value_buffer_bytes = 120;
using SpareValues = SpareBlocks<value_buffer_bytes>;

/// For any block of `malloc`'s, since the program may have put its own in a task.
inline void free_values(void* block) {
  malloc_usable_size(block) / value_buffer_bytes == 1 ? SpareValues::give(block) : std::free(block);
}

}  // namespace orrery::starpu

#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <thread>

#include "support/assert.hpp"

namespace orrery::core {

inline constexpr std::size_t cache_line = 64;

/// One turn of a busy wait. Some turns give the core away, since the awaited thread may need it.
inline void relax(unsigned turn) {
  if (turn % 32 == 31) {
    std::this_thread::yield();
    return;
  }
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

/// A lock for sections that are nearly always short. Sleeping costs both threads a system call, so it first
/// spins for about as long as those take.
class AdaptiveMutex {
 public:
  void lock() {
    for (unsigned turn = 0; turn < 31; ++turn) {
      if (mutex_.try_lock()) return;
      relax(turn);
    }
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

/// A lock for sections that are short and never block.
class SpinLock {
 public:
  void lock() {
    ORRERY_ASSERT(!is_held_by_caller());
    for (unsigned turn = 0; !try_lock(); ++turn) relax(turn);
  }
  bool try_lock() {
    if (locked_.load(std::memory_order_relaxed) || locked_.exchange(true, std::memory_order_acquire))
      return false;
    set_holder(this_thread());
    return true;
  }
  void unlock() {
    set_holder({});
    locked_.store(false, std::memory_order_release);
  }

  // Only a build with assertions knows the holder.
#ifdef ORRERY_ASSERTIONS
  bool is_held_by_caller() const { return holder_.load(std::memory_order_relaxed) == this_thread(); }

 private:
  void set_holder(std::thread::id thread) { holder_.store(thread, std::memory_order_relaxed); }
  static std::thread::id this_thread() { return std::this_thread::get_id(); }

  std::atomic<std::thread::id> holder_;
#else
  static bool is_held_by_caller() { return false; }

 private:
  static void set_holder(std::thread::id /*thread*/) {}
  static std::thread::id this_thread() { return {}; }
#endif
  std::atomic<bool> locked_{false};
};

}  // namespace orrery::core

#pragma once

#include <atomic>
#include <cstddef>
#include <thread>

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

/// A lock for sections that are short and never block.
class SpinLock {
 public:
  void lock() {
    for (unsigned turn = 0; !try_lock(); ++turn) relax(turn);
  }
  bool try_lock() {
    return !locked_.load(std::memory_order_relaxed) && !locked_.exchange(true, std::memory_order_acquire);
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> locked_{false};
};

}  // namespace orrery::core

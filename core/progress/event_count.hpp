#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "support/spin_lock.hpp"

namespace orrery::core {

/// The sleep protocol of a group of threads. Notifying costs one load while nobody sleeps.
///
/// No wake-up is lost if the producer publishes its work with sequential consistency and then notifies. A
/// notification wakes a sleeper even while others are awake and idle, since those may have lost their cores
/// for a time slice.
class alignas(cache_line) EventCount {
 public:
  /// Sleeps until notified or for `seconds`, unless `wanted()` holds once a notification can no longer be
  /// missed.
  void sleep(const std::function<bool()>& wanted, double seconds);

  void notify_one() {
    if (has_sleepers()) wake(false);
  }
  void notify_all() {
    if (has_sleepers()) wake(true);
  }
  bool has_sleepers() const { return sleeping_.load() != 0; }

 private:
  struct Sleeper {
    std::condition_variable signal;
    bool woken = false;
  };

  void wake(bool all);
  void remove(Sleeper& sleeper);

  std::atomic<int> sleeping_{0};
  std::mutex mutex_;
  std::vector<Sleeper*> sleepers_;
};

}  // namespace orrery::core

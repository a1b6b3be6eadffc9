#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "support/spin_lock.hpp"

namespace orrery::core {

/// The sleep protocol of a group of threads. Ringing costs two loads while nobody needs waking.
///
/// No wake-up is lost if the producer publishes its work with sequential consistency and then rings, and if a
/// thread that stops searching rings again whenever it leaves work behind.
class alignas(cache_line) Bell {
 public:
  /// While one exists, its thread is looking for work, so `ring` wakes no other.
  class Search {
   public:
    explicit Search(Bell& bell) : bell_{bell} { ++bell_.searching_; }
    Search(const Search&) = delete;
    Search& operator=(const Search&) = delete;
    ~Search() { --bell_.searching_; }

    /// Sleeps until rung or for `seconds`, unless `wanted()` holds once a ring can no longer be missed.
    void sleep(const std::function<bool()>& wanted, double seconds);

   private:
    Bell& bell_;
  };

  void ring() {
    if (sleeping_.load() != 0 && searching_.load() == 0) wake(false);
  }
  void ring_all() {
    if (sleeping_.load() != 0) wake(true);
  }
  bool has_sleepers() const { return sleeping_.load() != 0; }

 private:
  struct Sleeper {
    std::condition_variable signal;
    bool woken = false;
  };

  void wake(bool all);
  void resume_searching(Sleeper& sleeper);

  std::atomic<int> sleeping_{0};
  alignas(cache_line) std::atomic<int> searching_{0};
  std::mutex mutex_;
  std::vector<Sleeper*> sleepers_;
};

}  // namespace orrery::core

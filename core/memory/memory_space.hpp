#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "data/datum.hpp"
#include "device/device.hpp"
#include "memory/pool.hpp"

namespace orrery::core {

/// The memory of one accelerator: its blocks, and the downloads that have been asked of it. It has locks of
/// its own, so a slow allocation holds up no other memory. Any thread may call it.
class MemorySpace {
 public:
  /// `wake` tells the accelerator's pipeline that there is a download to start.
  MemorySpace(Device& device, std::function<void()> wake);

  Device& device() const { return device_; }
  Pool& pool() { return pool_; }
  const Pool& pool() const { return pool_; }
  /// Whoever holds it may count on the room that it has found. Take it before the directory's lock.
  std::mutex& reservation_mutex() { return reservation_mutex_; }

  void request_download(Datum& datum);
  bool has_requests() const { return has_requests_.load(); }
  std::vector<Datum*> take_requests();

 private:
  Device& device_;
  std::function<void()> wake_;
  Pool pool_;
  std::mutex reservation_mutex_;
  SpinLock requests_lock_;
  std::vector<Datum*> requests_;
  std::atomic<bool> has_requests_{false};
};

}  // namespace orrery::core

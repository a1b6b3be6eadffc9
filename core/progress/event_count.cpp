#include "progress/event_count.hpp"

#include <chrono>

namespace orrery::core {

void EventCount::sleep(const std::function<bool()>& wanted, double seconds) {
  Sleeper self;
  std::unique_lock lock{mutex_};
  sleepers_.push_back(&self);
  ++sleeping_;

  lock.unlock();  // `wanted` may take a lock that a ringer holds.
  const bool skip = wanted();
  lock.lock();

  if (!skip) self.signal.wait_for(lock, std::chrono::duration<double>{seconds}, [&] { return self.woken; });
  if (!self.woken) remove(self);
}

void EventCount::wake(bool all) {
  const std::scoped_lock lock{mutex_};
  while (!sleepers_.empty()) {
    Sleeper& sleeper = *sleepers_.back();
    remove(sleeper);
    sleeper.signal.notify_one();
    if (!all) break;
  }
}

void EventCount::remove(Sleeper& sleeper) {
  std::erase(sleepers_, &sleeper);
  sleeper.woken = true;
  --sleeping_;
}

}  // namespace orrery::core

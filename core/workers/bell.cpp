#include "workers/bell.hpp"

#include <chrono>

namespace orrery::core {

void Bell::Search::sleep(const std::function<bool()>& wanted, double seconds) {
  Sleeper self;
  std::unique_lock lock{bell_.mutex_};
  bell_.sleepers_.push_back(&self);
  ++bell_.sleeping_;
  --bell_.searching_;

  lock.unlock();  // `wanted` may take a lock that a ringer holds.
  const bool skip = wanted();
  lock.lock();

  if (!skip) self.signal.wait_for(lock, std::chrono::duration<double>{seconds}, [&] { return self.woken; });
  if (!self.woken) bell_.resume_searching(self);
}

void Bell::wake(bool all) {
  const std::scoped_lock lock{mutex_};
  while (!sleepers_.empty()) {
    Sleeper& sleeper = *sleepers_.back();
    resume_searching(sleeper);
    sleeper.signal.notify_one();
    if (!all) break;
  }
}

/// The sleeper counts as searching before it runs again, so that a burst of rings wakes only one.
void Bell::resume_searching(Sleeper& sleeper) {
  std::erase(sleepers_, &sleeper);
  sleeper.woken = true;
  ++searching_;
  --sleeping_;
}

}  // namespace orrery::core

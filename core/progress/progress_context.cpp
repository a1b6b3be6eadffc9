#include "progress/progress_context.hpp"

#include <algorithm>

#include <orrery/error.hpp>

namespace orrery::core {

void ProgressContext::refuse_if_abandoned() const {
  if (!is_abandoned()) return;
  throw UsageError{is_in_child_ ? "a forked child cannot use its parent's runtime"
                                : "the runtime cannot be used after an exit that interrupts its tasks"};
}

bool ProgressContext::wait(const std::function<bool()>& done, double seconds) {
  refuse_if_abandoned();
  ProgressHook* const layer = progress_hook();
  if (layer == nullptr || !layer->needs_caller()) return driver_->wait(event_count_, done, seconds);

  // Each wake-up may interrupt a kernel, so the naps grow while there is nothing to do.
  constexpr double shortest_nap = 50e-6;
  constexpr double longest_nap = 1e-3;
  double nap = shortest_nap;
  const double deadline = driver_->now() + seconds;
  while (!done()) {
    if (driver_->now() >= deadline) return false;
    if (layer->step() == Step::progressed) {
      nap = shortest_nap;
    } else {
      if (layer->has_work() && !(is_crowded_ && is_crowded_())) nap = shortest_nap;
      driver_->wait(event_count_, done, nap);
      nap = std::min(2 * nap, longest_nap);
    }
  }
  if (driver_->on_lull != nullptr) driver_->on_lull();
  return true;
}

}  // namespace orrery::core

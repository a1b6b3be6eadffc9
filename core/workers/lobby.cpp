#include "workers/lobby.hpp"

namespace orrery::core {

bool Lobby::wait(const std::function<bool()>& done, double seconds) {
  Background* const layer = background();
  if (layer == nullptr || !layer->needs_caller()) return driver_->wait(bell_, done, seconds);

  constexpr double nap = 50e-6;
  const double deadline = driver_->now() + seconds;
  while (!done()) {
    if (driver_->now() >= deadline) return false;
    if (layer->step() != Step::progressed) driver_->wait(bell_, done, nap);
  }
  return true;
}

}  // namespace orrery::core

#pragma once

#include <functional>
#include <memory>

#include "interfaces/driver.hpp"

namespace orrery::core {

/// The progress of a layer above the engine, which every thread of the rank shares: workers step it between
/// tasks and when idle. Any number of threads may call it at once.
class Background : public Stepper {
 public:
  /// Whether only the user's own thread may make it progress.
  virtual bool needs_caller() const = 0;
  /// Whether data is moving, so that a wait is no stall.
  virtual bool moving() const = 0;
};

/// Where the user's threads wait. It exists before the engine, since ranks talk before they start workers.
class Lobby {
 public:
  explicit Lobby(std::shared_ptr<Driver> driver) : driver_{std::move(driver)} {}

  Driver& driver() const { return *driver_; }
  Background* background() const { return background_; }
  /// Only while no job is running.
  void set_background(Background* background) { background_ = background; }

  /// Call it after making a waiter's condition true.
  void notify() { bell_.ring_all(); }
  /// Returns the last value of `done()`.
  bool wait(const std::function<bool()>& done, double seconds);

 private:
  Bell bell_;
  std::shared_ptr<Driver> driver_;
  Background* background_ = nullptr;
};

}  // namespace orrery::core

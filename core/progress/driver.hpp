#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "progress/clock.hpp"
#include "progress/event_count.hpp"

namespace orrery::core {

enum class Step : std::uint8_t {
  idle,        ///< Nothing will happen until `has_work()`.
  waiting,     ///< Work is in flight elsewhere, and only another step will notice its end.
  progressed,  ///< Step again at once.
};

/// A worker, a device pipeline or a network's progress, as a function that never waits for another one.
/// Only the members of a thread team wait, in real time, for its leader.
class Pollable {
 public:
  virtual ~Pollable() = default;
  virtual Step step() = 0;
  /// Whether an idle pollable has been given something. Cheap; it must read with sequential consistency.
  virtual bool has_work() const = 0;
  /// For an idle pollable whose last task had no successor yet: how many nodes have been submitted by now.
  virtual std::optional<std::uint64_t> caught_up_with() const { return std::nullopt; }
  /// For a helper: whether a worker has done its job since the last call.
  virtual bool was_relieved() { return false; }
};

struct Job {
  Pollable* pollable;
  /// Notified by whoever makes `has_work()` true.
  EventCount* event_count;
  /// A helper owns no core, so it sleeps between steps instead of spinning.
  bool helper = false;
  /// Binds the calling thread, if the job gets one.
  std::function<void()> place;
  /// Its position among the rank's workers, if it is one.
  std::optional<int> worker;
};

/// Calls the step functions of one rank: from threads in a real run, from one event loop in virtual time.
class Driver : public Clock {
 public:
  virtual void start(Job job) = 0;
  /// No job is stepped after this returns.
  virtual void stop() = 0;
  /// Blocks the user's thread until `done()`, for at most `seconds`. Whoever makes it true notifies all on
  /// `event_count`. Returns the last value of `done()`.
  virtual bool wait(EventCount& event_count, const std::function<bool()>& done, double seconds) = 0;
  /// Takes a helper's steps on the user's thread until `done()`, for no longer than the helper might nap.
  virtual void stand_in(Pollable& /*pollable*/, const std::function<bool()>& /*done*/) {}
  /// Whether the caller is running inside a step function, where it must not block.
  virtual bool inside_step() const = 0;

  /// If set before the workers start, a driver with threads calls it where no kernel may be running any more:
  /// when a wait ends, and when a worker goes to sleep.
  void (*on_lull)() = nullptr;
};

}  // namespace orrery::core

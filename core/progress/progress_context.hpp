#pragma once

#include <functional>
#include <memory>
#include <thread>

#include <string_view>

#include "progress/driver.hpp"

namespace orrery::core {

/// The progress of a layer above the engine, which every thread of the rank shares: workers step it between
/// tasks and when idle. Any number of threads may call it at once.
class ProgressHook : public Pollable {
 public:
  /// Whether only the user's own thread may make it progress.
  virtual bool needs_caller() const = 0;
  /// Whether it has been given work that no step has seen. An idle worker that is still awake then takes a
  /// step.
  virtual bool has_new_work() const = 0;
  /// Whether data is moving.
  virtual bool moving() const = 0;
  /// Whether some node waits for a message that only a call of the program's, here or elsewhere, can match.
  virtual bool awaits_program() const { return false; }
  /// A waiting thread calls it twice a second, and leaves the report of a stall to it.
  virtual void watchdog_tick() = 0;
  /// After the last tick of a wait.
  virtual void look_away() = 0;
  /// Prints the reason, and ends all ranks. It does not return.
  virtual void end_job(std::string_view reason) = 0;
};

/// Where the user's threads wait. It exists before the engine, since ranks talk before they start workers.
class ProgressContext {
 public:
  /// How long a thread waits before it looks for the reason.
  static constexpr double watchdog_period = 0.5;

  explicit ProgressContext(std::shared_ptr<Driver> driver) : driver_{std::move(driver)} {}

  Driver& driver() const { return *driver_; }
  ProgressHook* progress_hook() const { return progress_hook_.load(std::memory_order_acquire); }
  /// It must live until the driver has stopped.
  void set_progress_hook(ProgressHook* progress_hook) { progress_hook_ = progress_hook; }

  /// Tells whether a thread that wakes up would take a kernel's core. It must be good for as long as threads
  /// wait.
  void set_crowding(std::function<bool()> is_crowded) { is_crowded_ = std::move(is_crowded); }

  /// Call it after making a waiter's condition true.
  void notify() { event_count_.notify_all(); }
  /// Returns the last value of `done()`. Throws UsageError if the runtime is abandoned.
  bool wait(const std::function<bool()>& done, double seconds);

  /// Whether the runtime can do nothing more for the calling thread: in a forked child, which has no workers,
  /// and on a thread whose `exit` has cut the work short. Destructors then leave everything as it is.
  bool is_abandoned() const {
    const std::thread::id exiting = exiting_thread_.load(std::memory_order_relaxed);
    return is_in_child_ || (exiting != std::thread::id{} && exiting == std::this_thread::get_id());
  }
  bool is_in_child() const { return is_in_child_; }
  /// Throws UsageError if so.
  void refuse_if_abandoned() const;
  void abandon_in_child() { is_in_child_ = true; }
  void abandon_at_exit() { exiting_thread_ = std::this_thread::get_id(); }

 private:
  EventCount event_count_;
  std::shared_ptr<Driver> driver_;
  std::function<bool()> is_crowded_;
  std::atomic<ProgressHook*> progress_hook_{nullptr};
  bool is_in_child_ = false;
  std::atomic<std::thread::id> exiting_thread_;
};

}  // namespace orrery::core

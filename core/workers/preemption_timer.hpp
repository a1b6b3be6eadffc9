#pragma once

#include <sys/resource.h>

#include <ctime>
#include <optional>
#include <utility>

namespace orrery::core {

/// Finds for how long a thread's kernels have waited for a core. That takes four system calls, so it leaves
/// out a kernel that follows a brief one.
class PreemptionTimer {
 public:
  void start() {
    if (is_worth_it_) started_ = read();
  }

  /// `seconds` is the time since `start`. The result is 0 if it is too short to be a time slice, or if the
  /// kernel has mostly given up its core by itself, to sleep or to wait for a file.
  double stop(double seconds) {
    is_worth_it_ = seconds >= shortest;
    const std::optional<Reading> before = std::exchange(started_, std::nullopt);
    if (!before || !is_worth_it_) return 0;
    const Reading after = read();
    const double lost = seconds - (after.on_core - before->on_core);
    const bool was_forced = after.forced - before->forced > 4 * (after.voluntary - before->voluntary);
    return was_forced && lost >= shortest ? lost : 0;
  }

 private:
  static constexpr double shortest = 100e-6;

  struct Reading {
    double on_core;
    /// Context switches.
    long voluntary;
    long forced;
  };

  static Reading read() {
    timespec time{};
    rusage usage{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    getrusage(RUSAGE_THREAD, &usage);
    return {static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec), usage.ru_nvcsw,
            usage.ru_nivcsw};
  }

  bool is_worth_it_ = true;
  std::optional<Reading> started_;
};

}  // namespace orrery::core

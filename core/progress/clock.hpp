#pragma once

namespace orrery::core {

/// The only source of time in the engine, real or virtual. Times are in seconds from an arbitrary origin.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual double now() const = 0;
  /// Announces that some step function will have work at `time`. Virtual time jumps from alarm to alarm.
  virtual void set_alarm(double time) = 0;
  /// Likewise, where the clock serves several ranks, and only that one will have work.
  virtual void set_alarm_for(int /*rank*/, double time) { set_alarm(time); }
};

}  // namespace orrery::core

// The part of a run that is judged.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "report/read/recording.hpp"

namespace orrery::report {

struct Period : Interval {
  /// The name of the user's span, if it is one.
  TextId span = no_text;

  /// What only touches an end does not count, unless it takes no time.
  bool meets(Interval other) const {
    return (other.start < end && other.end > start) || (other.start >= start && other.end <= end);
  }
  Interval clip(Interval other) const {
    return {std::clamp(other.start, start, end), std::clamp(other.end, start, end)};
  }
  /// The part of the task's cost that falls in the period.
  double cost_of(const Node& task) const {
    if (!meets(task.time)) return 0;
    const double length = task.time.length();
    return length > 0 ? std::min(task.cost, length) * (clip(task.time).length() / length) : 0;
  }
};

/// Covers each rank's last span of that name. With no name it is "run", or else from the runtime's
/// start to the last task's end. Throws Malformed if no span has a name that was asked for.
Period choose_period(const Recording& recording, const std::optional<std::string>& span);

/// From the first thing recorded to the last.
Interval extent(const Recording& recording);

}  // namespace orrery::report

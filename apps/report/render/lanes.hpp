// A recording laid out as a timeline.
#pragma once

#include <string>

#include "report/read/recording.hpp"

namespace orrery::report {

/// The page's script knows these by number.
enum class BarKind : std::uint8_t { task, chore, crew, message, copy, wait, mark };

struct Bar {
  BarKind kind = BarKind::task;
  /// Into the activities for a copy, a wait or a mark, and otherwise into the nodes. A crew's may be absent.
  Index subject = absent;
  Interval time;
};

/// A row of the timeline. Its bars are in order of their starts, and may overlap.
struct Lane {
  int rank = 0;
  std::string label;
  Index worker = absent;
  std::vector<Bar> bars;
};

/// By rank: the marks, the program's waits, each worker or stream, each route of copies, and arriving
/// messages. Of the empty lanes only those of workers are kept.
std::vector<Lane> lay_out(const Recording& recording);

}  // namespace orrery::report

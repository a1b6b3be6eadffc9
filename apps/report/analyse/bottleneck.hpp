#pragma once

#include <string_view>

#include "report/analyse/analysis.hpp"

namespace orrery::report {

enum class Bottleneck : std::uint8_t {
  none,
  critical_path,
  imbalance,
  network,
  copies,
  submission,
  small_tasks
};

/// Its name in JSON.
std::string_view key_of(Bottleneck bottleneck);

struct Diagnosis {
  Bottleneck bottleneck = Bottleneck::none;
  /// The idle time that it accounts for.
  TimeUse idle;
};

/// The bottleneck that accounts for the most idle time, unless the run is near one of its bounds.
Diagnosis diagnose(const Analysis& analysis);

}  // namespace orrery::report

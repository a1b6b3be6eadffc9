#pragma once

#include <string_view>

#include "report/analyse/analysis.hpp"

namespace orrery::report {

enum class Bottleneck : std::uint8_t {
  none,
  no_single_cause,
  critical_path,
  imbalance,
  slow_rank,
  shared_cores,
  network,
  copies,
  eviction,
  spilling,
  submission,
  set_up,
  small_tasks
};

/// Its name in JSON.
std::string_view key_of(Bottleneck bottleneck);

/// The causes of idle time, the largest first.
std::array<Use, idle_causes.size()> rank_causes(const Analysis& analysis);

/// The bottleneck that stands for the largest cause, if workers were idle and that cause stands out.
Bottleneck diagnose(const Analysis& analysis);

}  // namespace orrery::report

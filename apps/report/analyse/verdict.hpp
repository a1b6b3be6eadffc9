#pragma once

#include <string>
#include <vector>

#include "report/analyse/bottleneck.hpp"

namespace orrery::report {

/// A diagnosis in whole sentences, which are safe to print.
struct Verdict {
  Bottleneck bottleneck = Bottleneck::none;
  std::string headline;
  std::vector<std::string> evidence;
  std::vector<std::string> advice;
  /// What a reader must know to trust the figures.
  std::vector<std::string> caveats;
};

Verdict judge(const Recording& recording, const Analysis& analysis);

/// Sentences on a simulation, missing or unfinished ranks, failed tasks and unused workers.
std::vector<std::string> list_caveats(const Recording& recording, const Analysis& analysis);

}  // namespace orrery::report

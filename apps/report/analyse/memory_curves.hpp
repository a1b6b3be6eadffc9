#pragma once

#include "report/read/recording.hpp"

namespace orrery::report {

/// The bytes in use in one memory of one rank, over the whole trace.
struct MemoryCurve {
  struct Step {
    double time = 0;
    double bytes = 0;
    bool operator==(const Step&) const = default;
  };

  int rank = 0;
  TextId memory = no_text;
  double peak = 0;
  std::vector<Step> steps;
};

/// By rank. Of the samples within one `resolution` of time, only the highest and the last are kept.
std::vector<MemoryCurve> memory_curves(const Recording& recording, double resolution);

}  // namespace orrery::report

#include "report/analyse/memory_curves.hpp"

#include <algorithm>
#include <map>

namespace orrery::report {
namespace {

using Step = MemoryCurve::Step;

std::vector<Step> thinned(std::vector<Step>& samples, double resolution) {
  std::ranges::stable_sort(samples, {}, &Step::time);
  std::vector<Step> steps;
  for (auto first = samples.begin(); first != samples.end();) {
    const auto last =
        std::ranges::upper_bound(first, samples.end(), first->time + resolution, {}, &Step::time);
    for (const Step& step : {*std::ranges::max_element(first, last, {}, &Step::bytes), *std::prev(last)}) {
      if (steps.empty() || steps.back().bytes != step.bytes) steps.push_back(step);
    }
    first = last;
  }
  return steps;
}

}  // namespace

std::vector<MemoryCurve> memory_curves(const Recording& recording, double resolution) {
  std::map<std::pair<int, TextId>, std::vector<Step>> samples;
  for (const MemorySample& sample : recording.memory)
    samples[{sample.rank, sample.memory}].push_back({sample.time, sample.bytes});
  std::vector<MemoryCurve> curves;
  curves.reserve(samples.size());
  for (auto& [key, steps] : samples) {
    const double peak = std::ranges::max(steps, {}, &Step::bytes).bytes;
    curves.push_back({key.first, key.second, peak, thinned(steps, resolution)});
  }
  return curves;
}

}  // namespace orrery::report

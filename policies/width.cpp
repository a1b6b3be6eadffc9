#include "width.hpp"

#include <algorithm>
#include <vector>

namespace orrery::policies {

int modelled_width(const core::CostModel& cost_model, const core::Node& task, int most) {
  struct Option {
    int width;
    core::Estimate estimate;
  };
  std::vector<Option> options;
  for (int width = 1; options.empty() || options.back().width < most; width = std::min(2 * width, most))
    options.push_back({width, cost_model.run(task, core::WorkerId{0}, width)});

  // A prior and a measurement may be on quite different scales, so they are not compared.
  const bool any_measured = std::ranges::any_of(options, [](const Option& o) { return o.estimate.measured; });
  auto best = std::ranges::find(options, any_measured, [](const Option& o) { return o.estimate.measured; });
  for (auto option = best; option != options.end(); ++option) {
    const bool gains = option->estimate.seconds < 0.9 * best->estimate.seconds;
    if (option->estimate.measured == any_measured && gains) best = option;
  }
  if (!any_measured || cost_model.estimator().calibration() == core::Calibration::frozen) return best->width;
  if (best + 1 != options.end() && !best[1].estimate.measured) return best[1].width;
  if (best != options.begin() && !best[-1].estimate.measured) return best[-1].width;
  return best->width;
}

}  // namespace orrery::policies

#include "data/flaws.hpp"

#include <algorithm>
#include <utility>

#include "data/datum.hpp"

namespace orrery::core {

Flaws flaws_of(const Datum& datum) {
  if (!datum.poison && (datum.written || datum.layout->starts_written())) return {};
  if (!datum.flaws.empty()) return datum.flaws;
  return {{Box::of(datum.layout->extents()), datum.poison}};
}

void set_flaws(Datum& datum, Flaws flaws) {
  const auto poisoned = std::ranges::find_if(flaws, [](const Flaw& flaw) { return flaw.poison != nullptr; });
  datum.poison = poisoned != flaws.end() ? poisoned->poison : nullptr;
  datum.written = flaws.empty() || datum.poison != nullptr;
  if (flaws.size() == 1 && flaws.front().box == Box::of(datum.layout->extents())) flaws.clear();
  datum.flaws = std::move(flaws);
}

}  // namespace orrery::core

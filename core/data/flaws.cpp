#include "data/flaws.hpp"

#include <algorithm>
#include <utility>

#include "data/datum.hpp"

namespace orrery::core {

Flaws outside(const Flaws& flaws, const Box& box) {
  Flaws left;
  for (const Flaw& flaw : flaws) {
    std::vector<Box> pieces;
    if (flaw.box.meets(box)) {
      flaw.box.carve(box, pieces);
    } else {
      pieces.push_back(flaw.box);
    }
    for (Box& piece : pieces) left.push_back({std::move(piece), flaw.poison});
  }
  return left;
}

bool is_flawless(const Datum& datum) {
  return !datum.poison && (datum.written || datum.layout->starts_written());
}

Flaws flaws_of(const Datum& datum) {
  if (is_flawless(datum)) return {};
  if (!datum.flaws.empty()) return datum.flaws;
  return {{Box::of(datum.layout->extents()), datum.poison}};
}

void set_flaws(Datum& datum, Flaws flaws) {
  for (const Box& box : datum.unused_boxes) flaws = outside(flaws, box);
  const auto poisoned = std::ranges::find_if(flaws, [](const Flaw& flaw) { return flaw.poison != nullptr; });
  datum.poison = poisoned != flaws.end() ? poisoned->poison : nullptr;
  datum.written = flaws.empty() || datum.poison != nullptr;
  if (flaws.size() == 1 && flaws.front().box == Box::of(datum.layout->extents())) flaws.clear();
  datum.flaws = std::move(flaws);
}

}  // namespace orrery::core

#include "cuts.hpp"

#include <algorithm>
#include <iterator>

namespace orrery::linalg {

Cuts::Cuts(std::int64_t size, std::int64_t tile, std::int64_t offset)
    : bounds_{0}, tile_{tile}, offset_{offset % tile} {
  for (std::int64_t left = tile - offset_; bounds_.back() < size; left = tile)
    bounds_.push_back(bounds_.back() + std::min(left, size - bounds_.back()));
}

std::int64_t Cuts::longest() const {
  std::int64_t most = 0;
  for (std::int64_t run = 0; run < count(); ++run) most = std::max(most, length(run));
  return most;
}

std::int64_t Cuts::first_from(std::int64_t position) const {
  return std::lower_bound(bounds_.begin(), bounds_.end() - 1, position) - bounds_.begin();
}

Cuts& Cuts::merge(const Cuts& other) {
  std::vector<std::int64_t> both;
  std::set_union(bounds_.begin(), bounds_.end(), other.bounds_.begin(),
                 std::ranges::upper_bound(other.bounds_, size()), std::back_inserter(both));
  bounds_ = std::move(both);
  return *this;
}

bool Cuts::refines(const Cuts& other) const {
  return size() == other.size() && std::ranges::includes(bounds_, other.bounds_);
}

void align(Cuts& rows, Cuts& cols) { cols.merge(rows.merge(cols)); }

}  // namespace orrery::linalg

#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include <orrery/extents.hpp>

namespace orrery::core {

using detail::Extents;

/// The indexes from `low` up to but not including `high`, on each axis.
struct Box {
  Extents low;
  Extents high;

  static Box of(const Extents& extents) { return {Extents(extents.size()), extents}; }

  bool operator==(const Box&) const = default;

  bool is_empty() const { return !std::ranges::equal(low, high, std::less{}); }
  Extents extents() const { return difference(high, low); }
  std::int64_t volume() const {
    const Extents sizes = extents();
    return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies{});
  }
  /// The same box, in indexes that count from the low corner of `outer`.
  Box within(const Box& outer) const { return {difference(low, outer.low), difference(high, outer.low)}; }
  /// The inverse of `within`.
  Box placed_in(const Box& outer) const { return {sum(low, outer.low), sum(high, outer.low)}; }

  bool meets(const Box& other) const {
    for (std::size_t axis = 0; axis < low.size(); ++axis) {
      if (std::max(low[axis], other.low[axis]) >= std::min(high[axis], other.high[axis])) return false;
    }
    return true;
  }
  bool contains(const Box& other) const {
    return std::ranges::equal(low, other.low, std::less_equal{}) &&
           std::ranges::equal(high, other.high, std::greater_equal{});
  }

  /// The boxes must meet.
  Box intersection(const Box& other) const {
    Box both = *this;
    std::ranges::transform(low, other.low, both.low.begin(), std::ranges::max);
    std::ranges::transform(high, other.high, both.high.begin(), std::ranges::min);
    return both;
  }
  /// Returns the part of this box that is in `other`, which it must meet, and appends boxes for the rest.
  Box carve(const Box& other, std::vector<Box>& rest) const {
    Box inside = *this;
    for (std::size_t axis = 0; axis < low.size(); ++axis) {
      if (inside.low[axis] < other.low[axis]) {
        rest.emplace_back(inside).high[axis] = other.low[axis];
        inside.low[axis] = other.low[axis];
      }
      if (inside.high[axis] > other.high[axis]) {
        rest.emplace_back(inside).low[axis] = other.high[axis];
        inside.high[axis] = other.high[axis];
      }
    }
    return inside;
  }

 private:
  static Extents sum(Extents first, const Extents& second) {
    std::ranges::transform(first, second, first.begin(), std::plus{});
    return first;
  }
  static Extents difference(Extents from, const Extents& less) {
    std::ranges::transform(from, less, from.begin(), std::minus{});
    return from;
  }
};

}  // namespace orrery::core

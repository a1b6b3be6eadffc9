#include "placement/partitioner.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace orrery::mpi {
namespace {

/// For each item, its index among the distinct positions of each axis that has several.
std::vector<std::vector<std::uint64_t>> grid_indexes(std::span<const Position> positions) {
  std::vector<std::vector<std::uint64_t>> indexes(positions.size());
  for (std::size_t axis = 0; axis < positions.front().size(); ++axis) {
    std::vector<std::int64_t> distinct;
    distinct.reserve(positions.size());
    for (const Position& position : positions) distinct.push_back(position[axis]);
    std::ranges::sort(distinct);
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
    for (std::size_t item = 0; distinct.size() > 1 && item < positions.size(); ++item)
      indexes[item].push_back(std::ranges::lower_bound(distinct, positions[item][axis]) - distinct.begin());
  }
  return indexes;
}

/// The bits of a cell's distance along the curve, the highest first. At each level the cell lies in one of
/// the cube's corners, which the curve visits in the order of a Gray code; the lower bits are then mirrored
/// and swapped into that corner's orientation (Skilling, "Programming the Hilbert curve", 2004).
std::vector<bool> distance_on_curve(std::vector<std::uint64_t> cell, int levels) {
  std::vector<bool> distance;
  bool parity = false;
  for (int level = levels - 1; level >= 0; --level) {
    const std::uint64_t lower = (std::uint64_t{1} << level) - 1;
    for (std::uint64_t& index : cell) {
      const bool is_in_upper_half = (index >> level & 1) != 0;
      parity = parity != is_in_upper_half;
      distance.push_back(parity);
      const std::uint64_t flipped = is_in_upper_half ? lower : (cell[0] ^ index) & lower;
      cell[0] ^= flipped;
      if (!is_in_upper_half) index ^= flipped;
    }
  }
  return distance;
}

}  // namespace

std::vector<std::size_t> along_hilbert_curve(std::span<const Position> positions) {
  std::vector<std::size_t> order(positions.size());
  std::iota(order.begin(), order.end(), 0);
  if (positions.empty()) return order;
  const auto cells = grid_indexes(positions);
  std::uint64_t all_bits = 0;
  for (const auto& cell : cells) all_bits = std::reduce(cell.begin(), cell.end(), all_bits, std::bit_or{});
  std::vector<std::vector<bool>> distances;
  distances.reserve(cells.size());
  for (const auto& cell : cells) distances.push_back(distance_on_curve(cell, std::bit_width(all_bits)));
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return distances[a] < distances[b]; });
  return order;
}

std::vector<int> cut_into_runs(std::span<const double> weights, std::span<const double> capacities) {
  std::vector<double> before(weights.size() + 1);
  std::inclusive_scan(weights.begin(), weights.end(), before.begin() + 1);
  const auto furthest_end = [&](std::size_t start, double room) -> std::size_t {
    return std::ranges::upper_bound(before, before[start] + room) - before.begin() - 1;
  };
  const auto first_with = [&](double weight) -> std::size_t {
    return std::ranges::lower_bound(before, weight) - before.begin();
  };

  const double all_capacity = std::reduce(capacities.begin(), capacities.end());
  double too_short = 0;
  double time = 2 * before.back() / std::ranges::max(capacities);
  for (int halving = 0; halving < 48; ++halving) {
    const double middle = (too_short + time) / 2;
    std::size_t end = 0;
    for (const double capacity : capacities) end = furthest_end(end, middle * capacity);
    (end == weights.size() ? time : too_short) = middle;
  }
  time *= 1 + 1e-9;

  // Filling each rank to that limit would leave the last ones empty. So each run ends as near to its fair
  // share as it can, but no earlier than the later ranks need.
  std::vector<std::size_t> earliest_ends(capacities.size(), weights.size());
  for (std::size_t rank = capacities.size() - 1; rank > 0; --rank)
    earliest_ends[rank - 1] = first_with(before[earliest_ends[rank]] - time * capacities[rank]);
  std::vector<int> ranks;
  double capacity_left = all_capacity;
  for (std::size_t rank = 0; rank < capacities.size(); capacity_left -= capacities[rank++]) {
    const std::size_t start = ranks.size();
    const double fair = before[start] + (before.back() - before[start]) * capacities[rank] / capacity_left;
    std::size_t end = std::min(first_with(fair), weights.size());
    if (end > start && fair - before[end - 1] < before[end] - fair) --end;
    end = std::min(end, furthest_end(start, time * capacities[rank]));
    ranks.resize(std::max({end, earliest_ends[rank], start}), static_cast<int>(rank));
  }
  return ranks;
}

}  // namespace orrery::mpi

#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace orrery::mpi {

/// Of a rank's time. Times vary by several percent from step to step, so a smaller gain may be noise.
inline constexpr double smallest_gain = 0.08;

/// Where an item lies in a grid, along each axis. Only the order of the numbers matters.
using Position = std::vector<std::int64_t>;

/// The numbers of the items, along a Hilbert curve through their grid. Items that are close on the curve are
/// close in the grid, so a run of them has few neighbours outside it.
std::vector<std::size_t> along_hilbert_curve(std::span<const Position> positions);

/// Cuts a sequence into one run for each rank, in order, so that the largest weight of a run over its rank's
/// capacity is least. Returns each item's rank. The weights and capacities must be positive.
std::vector<int> cut_into_runs(std::span<const double> weights, std::span<const double> capacities);

}  // namespace orrery::mpi

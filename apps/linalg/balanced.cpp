// Distributions for ranks of uneven speed.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include <orrery/distribution.hpp>
#include <orrery/error.hpp>

namespace orrery {
namespace {

/// Long enough to follow the speeds closely. As a multiple of the takers, it is cyclic for equal speeds.
std::int64_t period_for(std::int64_t takers) { return takers * std::max<std::int64_t>(16, 256 / takers); }

/// As fractions of the fastest, so that their sums are finite.
std::vector<double> relative(std::vector<double> speeds, BlockCyclic grid) {
  if (const int ranks = Distribution{grid}.ranks(); ranks != std::ssize(speeds)) {
    throw UsageError{
        fmt::format("a {} x {} grid needs {} speeds, not {}", grid.p, grid.q, ranks, speeds.size())};
  }
  const double fastest = std::ranges::max(speeds);
  if (fastest == 0 || !std::ranges::all_of(speeds, [](double s) { return std::isfinite(s) && s >= 0; }))
    throw UsageError{"the speeds must be finite and not negative, and not all 0"};
  for (double& speed : speeds) speed /= fastest;
  return speeds;
}

enum class From : std::uint8_t { first, last };

/// Gives each piece of work to the taker that would finish it first. So the pieces dealt so far are always in
/// balance, and a slow taker gets none that would keep the others waiting.
std::vector<int> deal(const std::vector<double>& pieces, const std::vector<double>& speeds, From from) {
  std::vector<double> load(speeds.size());
  std::vector<int> takers(pieces.size());
  for (std::size_t turn = 0; turn < pieces.size(); ++turn) {
    const std::size_t piece = from == From::first ? turn : pieces.size() - 1 - turn;
    const auto finish = [&](int taker) {
      return speeds[taker] > 0 ? (load[taker] + pieces[piece]) / speeds[taker] : HUGE_VAL;
    };
    int best = static_cast<int>(std::ranges::max_element(speeds) - speeds.begin());
    for (int taker = 0; taker < std::ssize(speeds); ++taker) {
      if (finish(taker) < finish(best)) best = taker;
    }
    takers[piece] = best;
    load[best] += pieces[piece];
  }
  return takers;
}

/// Deals the columns of tiles to the columns of the grid, and then the rows of each to its ranks.
std::vector<int> deal_tiles(const std::vector<double>& speeds, BlockCyclic grid, Size tiles, From from,
                            const std::function<double(std::int64_t, std::int64_t)>& work) {
  std::vector<std::vector<double>> members(grid.q);
  std::vector<double> group_speeds(grid.q);
  for (std::size_t rank = 0; rank < speeds.size(); ++rank) {
    members[rank % grid.q].push_back(speeds[rank]);
    group_speeds[rank % grid.q] += speeds[rank];
  }
  std::vector<double> col_work(tiles.cols);
  for (std::int64_t j = 0; j < tiles.cols; ++j) {
    for (std::int64_t i = 0; i < tiles.rows; ++i) col_work[j] += work(i, j);
  }
  const std::vector<int> group_of = deal(col_work, group_speeds, from);

  std::vector<int> owners(tiles.rows * tiles.cols);
  for (int group = 0; group < grid.q; ++group) {
    const auto for_each_tile = [&](auto action) {
      for (std::int64_t j = 0; j < tiles.cols; ++j) {
        for (std::int64_t i = 0; group_of[j] == group && i < tiles.rows; ++i) action(i, j);
      }
    };
    std::vector<double> row_work(tiles.rows);
    for_each_tile([&](auto i, auto j) { row_work[i] += work(i, j); });
    const std::vector<int> member_of = deal(row_work, members[group], from);
    for_each_tile([&](auto i, auto j) { owners[i + j * tiles.rows] = member_of[i] * grid.q + group; });
  }
  return owners;
}

}  // namespace

Distribution Distribution::balanced(const std::vector<double>& speeds, BlockCyclic grid) {
  const std::vector<double> fractions = relative(speeds, grid);
  const Size period{period_for(grid.p), period_for(grid.q)};
  const auto work = [](std::int64_t, std::int64_t) { return 1.0; };
  return {Kind::balanced, period, deal_tiles(fractions, grid, period, From::first, work), grid};
}

Distribution Distribution::balanced_for_cholesky(const std::vector<double>& speeds, BlockCyclic grid,
                                                 std::int64_t order, std::int64_t tile) {
  const std::vector<double> fractions = relative(speeds, grid);
  if (order < 1 || tile < 1)
    throw UsageError{fmt::format("there can be no matrix of order {} in tiles of {}", order, tile)};
  const std::int64_t tiles = (order - 1) / tile + 1;
  // Among so many tiles, neighbours have much the same work.
  if (tiles > period_for(std::max(grid.p, grid.q))) return balanced(speeds, grid);

  // In units of tile^3 flops: an update for each column to the left, and then a solve or a factorisation.
  const auto work = [&](std::int64_t i, std::int64_t j) {
    const double height = static_cast<double>(std::min(tile, order - i * tile)) / static_cast<double>(tile);
    const auto updates = static_cast<double>(j);
    if (i == j) return height * height * (updates + height / 3);
    return i > j ? height * (2 * updates + 1) : 0;
  };
  // From the end, so that what remains at each step is in balance too, and the light rows even out the total.
  return {
      Kind::balanced, {tiles, tiles}, deal_tiles(fractions, grid, {tiles, tiles}, From::last, work), grid};
}

Distribution Distribution::balanced_for_lu(const std::vector<double>& speeds, BlockCyclic grid, Size size,
                                           std::int64_t tile) {
  const std::vector<double> fractions = relative(speeds, grid);
  if (std::min({size.rows, size.cols, tile}) < 1)
    throw UsageError{
        fmt::format("there can be no {} x {} matrix in tiles of {}", size.rows, size.cols, tile)};
  const Size tiles{(size.rows - 1) / tile + 1, (size.cols - 1) / tile + 1};
  const Size period{std::min(tiles.rows, period_for(grid.p)), std::min(tiles.cols, period_for(grid.q))};
  // An update in each step before the tile's own, and then a solve or a share of the panel. Along a side with
  // more tiles than the period, neighbours have much the same work.
  const auto work = [&](std::int64_t i, std::int64_t j) {
    const auto fullness = [&](std::int64_t index, std::int64_t length) {
      return static_cast<double>(std::min(tile, length - index * tile)) / static_cast<double>(tile);
    };
    const std::int64_t steps =
        std::min(tiles.rows > period.rows ? tiles.rows : i, tiles.cols > period.cols ? tiles.cols : j);
    return fullness(i, size.rows) * fullness(j, size.cols) * (2.0 * static_cast<double>(steps) + 2);
  };
  return {Kind::balanced, period, deal_tiles(fractions, grid, period, From::last, work), grid};
}

}  // namespace orrery

#include "blocks.hpp"

#include <fmt/format.h>

#include <cmath>

namespace orrery::linalg {

Range steps_of(Step only, std::int64_t count) {
  const std::int64_t first = only.value_or(0);
  if (first < 0 || first >= count)
    throw UsageError{fmt::format("there is no step {} among {}", first, count)};
  return {first, only ? first + 1 : count};
}

std::vector<Block> blocks_of(Size tiles, Tiles which, std::int64_t side) {
  std::vector<Block> blocks;
  for (std::int64_t left = 0; left < tiles.cols; left += side) {
    for (std::int64_t top = which == Tiles::lower ? left : 0; top < tiles.rows; top += side)
      blocks.push_back({{top, std::min(top + side, tiles.rows)}, {left, std::min(left + side, tiles.cols)}});
  }
  return blocks;
}

std::vector<TileIndex> lower_tiles_from_corner(std::int64_t tiles) {
  std::vector<TileIndex> ordered;
  for (std::int64_t sum = 0; sum < 2 * tiles - 1; ++sum) {
    for (std::int64_t i = (sum + 1) / 2; i <= std::min(sum, tiles - 1); ++i) ordered.push_back({i, sum - i});
  }
  return ordered;
}

std::optional<int> only_cuda_worker(const Machine& machine) {
  const std::vector<Worker>& workers = machine.workers;
  if (std::ranges::count(workers, DeviceKind::cuda, &Worker::kind) != 1) return std::nullopt;
  return std::ranges::find(workers, DeviceKind::cuda, &Worker::kind) - workers.begin();
}

double room_in_tiles(const Machine& machine, std::size_t tile_bytes) {
  double bytes = HUGE_VAL;
  for (const Worker& worker : machine.workers) {
    if (worker.memory != 0) bytes = std::min(bytes, static_cast<double>(worker.memory));
  }
  return bytes / static_cast<double>(tile_bytes);
}

/// Beside the block there is a panel along each of two sides, and the next two are arriving.
double block_side(double room) { return std::max(std::floor(std::sqrt(room + 4)) - 2, 1.0); }

}  // namespace orrery::linalg

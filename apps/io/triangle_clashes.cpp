#include "io/triangle_clashes.hpp"

#include <algorithm>
#include <vector>

namespace orrery::io {
namespace {

// Numbers the positions below the diagonal by rows; an entry and its mirror image get the same number.
std::int64_t position_of(const MatrixEntry& entry) {
  const auto [col, row] = std::minmax(entry.row, entry.col);
  return row * (row - 1) / 2 + col;
}

}  // namespace

std::optional<MatrixEntry> find_triangle_clash(std::int64_t n, const EntryPass& pass,
                                               std::int64_t positions_per_pass) {
  const std::int64_t positions = n * (n - 1) / 2;
  std::optional<MatrixEntry> clash;
  for (std::int64_t first = 0; first < positions && !clash;) {
    const std::int64_t count = std::min(positions_per_pass, positions - first);
    std::vector<bool> seen_below(count);
    std::vector<bool> seen_above(count);
    std::int64_t next_first = positions;
    pass([&](std::span<const MatrixEntry> entries) {
      for (const MatrixEntry& entry : entries) {
        const std::int64_t index = position_of(entry) - first;
        if (clash || entry.row == entry.col || index < 0) continue;
        if (index >= count) {
          next_first = std::min(next_first, first + index);
          continue;
        }
        (entry.row > entry.col ? seen_below : seen_above)[index] = true;
        if (seen_below[index] && seen_above[index]) clash = entry;
      }
    });
    first = next_first;
  }
  return clash;
}

}  // namespace orrery::io

#pragma once

#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <orrery/distribution.hpp>

namespace orrery::linalg {

/// The tiles of a matrix that are on this rank, or have been since an algorithm began.
class Presence {
 public:
  explicit Presence(const std::vector<TileIndex>& tiles) {
    for (const TileIndex tile : tiles) add(tile);
  }

  void add(TileIndex tile) {
    if (by_columns_.emplace(tile.col, tile.row).second) by_rows_.emplace(tile.row, tile.col);
  }

  /// The first such tile from this one on, down its column or along its row.
  std::optional<TileIndex> next(TileIndex from, bool along_row) const {
    const std::set<Place>& places = along_row ? by_rows_ : by_columns_;
    const Place start = along_row ? Place{from.row, from.col} : Place{from.col, from.row};
    const auto found = places.lower_bound(start);
    if (found == places.end() || found->first != start.first) return std::nullopt;
    return along_row ? TileIndex{found->first, found->second} : TileIndex{found->second, found->first};
  }

 private:
  using Place = std::pair<std::int64_t, std::int64_t>;
  std::set<Place> by_columns_;
  std::set<Place> by_rows_;
};

}  // namespace orrery::linalg

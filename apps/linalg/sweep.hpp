#pragma once

#include <algorithm>
#include <cstdint>

#include <utility>
#include <vector>

#include <orrery/distribution.hpp>

namespace orrery::linalg {

/// The tiles of a matrix that are on this rank, line by line. A line is a column, or else a row.
class Lines {
 public:
  enum class Along : std::uint8_t { columns, rows };

  Lines(const std::vector<TileIndex>& tiles, Along along) {
    for (const auto [i, j] : tiles) tiles_.push_back(along == Along::columns ? Place{j, i} : Place{i, j});
    std::ranges::sort(tiles_);
  }

  /// The first position in the line, from `first` on, whose tile is here; `end` if there is none.
  std::int64_t next(std::int64_t line, std::int64_t first, std::int64_t end) const {
    const auto found = std::ranges::lower_bound(tiles_, Place{line, first});
    return found != tiles_.end() && found->first == line ? found->second : end;
  }

 private:
  using Place = std::pair<std::int64_t, std::int64_t>;
  std::vector<Place> tiles_;
};

/// Finds, with no look at the rest, the tasks of one update target(position, line) += panel(position) *
/// factor(line) whose target is on this rank, or whose inputs it owns.
class Sweep {
 public:
  /// The panel has the positions from `first` up to `end`.
  Sweep(const Lines& targets, std::int64_t first, std::int64_t end, const auto& owns_in_panel)
      : targets_{targets}, end_{end} {
    for (std::int64_t position = first; position < end; ++position) {
      if (owns_in_panel(position)) panel_.push_back(position);
    }
  }

  /// Calls `submit(position)` for those tasks of the line, in order, from position `first` on.
  void along(std::int64_t line, std::int64_t first, const auto& factor, const auto& submit) const {
    const bool owns_factor = factor.is_owned();
    for (std::int64_t position = first;; ++position) {
      if (!owns_factor) {
        const auto in_panel = std::ranges::lower_bound(panel_, position);
        position = std::min(in_panel != panel_.end() ? *in_panel : end_, targets_.next(line, position, end_));
      }
      if (position >= end_) return;
      submit(position);
    }
  }

 private:
  const Lines& targets_;
  std::int64_t end_;
  std::vector<std::int64_t> panel_;
};

}  // namespace orrery::linalg

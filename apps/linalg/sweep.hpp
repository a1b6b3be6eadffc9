#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>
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

/// Finds, with no look at the rest, the tasks that touch a tile on this rank in one update
/// target(position, line) += panel(position) * factor(line). The tasks run where their targets are, so the
/// only tiles that can arrive meanwhile are the operands of those that it has found.
class Sweep {
 public:
  /// The panel has the positions from `first` up to `end`.
  Sweep(const Lines& targets, std::int64_t first, std::int64_t end,
        std::function<bool(std::int64_t)> panel_is_here)
      : targets_{targets}, end_{end}, panel_is_here_{std::move(panel_is_here)} {
    for (std::int64_t position = first; position < end; ++position) look_at(position);
  }

  /// Calls `submit(position)` for those tasks of the line, in order, from position `first` on.
  void along(std::int64_t line, std::int64_t first, const auto& factor, const auto& submit) {
    for (std::int64_t position = first;; ++position) {
      if (!factor.is_here()) {
        const auto in_panel = panel_.lower_bound(position);
        position = std::min(in_panel != panel_.end() ? *in_panel : end_, targets_.next(line, position, end_));
      }
      if (position >= end_) return;
      submit(position);
      look_at(position);
      // In the product of a matrix with itself, the factor may be this tile of the panel.
      if (line < end_) look_at(line);
    }
  }

 private:
  void look_at(std::int64_t position) {
    if (!panel_.contains(position) && panel_is_here_(position)) panel_.insert(position);
  }

  const Lines& targets_;
  std::int64_t end_;
  std::function<bool(std::int64_t)> panel_is_here_;
  std::set<std::int64_t> panel_;  ///< The positions whose tiles are here, or have been.
};

}  // namespace orrery::linalg

#pragma once

#include <algorithm>
#include <vector>

#include "tile_tasks.hpp"

namespace orrery::linalg {

/// Finds, with no look at the rest, the tasks of one update C(i,j) += panel(i) factor(j) whose target is on
/// this rank, or whose inputs it owns.
template <class T>
class Sweep {
 public:
  /// `panel(i)` is a piece, for each of the rows.
  Sweep(TileTasks& tasks, const Tiling<T>& C, Range rows, const auto& panel)
      : tasks_{tasks}, targets_{C}, rows_{rows} {
    for (std::int64_t i = rows.first; i < rows.end; ++i) {
      if (panel(i).is_owned()) owned_.push_back(i);
    }
  }

  /// Calls `submit(i)` for those tasks of column j, in order.
  void column(std::int64_t j, const Piece<T>& factor, const auto& submit) const {
    column(rows_, j, factor, submit);
  }
  /// Likewise, in only some of the rows.
  void column(Range rows, std::int64_t j, const Piece<T>& factor, const auto& submit) const {
    const bool owns_factor = factor.is_owned();
    for (std::int64_t i = rows.first;; ++i) {
      if (!owns_factor) {
        const auto owned = std::ranges::lower_bound(owned_, i);
        i = std::min(owned != owned_.end() ? *owned : rows.end, tasks_.next_here(targets_, {i, rows.end}, j));
      }
      if (i >= rows.end) return;
      submit(i);
    }
  }

 private:
  TileTasks& tasks_;
  const Tiling<T>& targets_;
  Range rows_;
  std::vector<std::int64_t> owned_;
};

}  // namespace orrery::linalg

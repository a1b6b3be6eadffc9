#pragma once

#include <algorithm>
#include <cstddef>

namespace orrery::mpi {

/// Bounds the memory that copies of other ranks' data take at once. Without it, data that is ready from the
/// start, such as both factors of a product, would all arrive long before it is used.
///
/// The budget is a few times what the program would hold if it ran in order. Past it, a receive waits for the
/// oldest copies that the program has already dropped to be freed. Such waits point only backwards in the
/// submission order, so they can deadlock only if the program has acquired one of those copies.
class CopyBudget {
 public:
  /// The budget never rises above `limit`.
  explicit CopyBudget(std::size_t limit) : limit_{limit} {}

  /// Counts a new copy, and returns how many bytes of dropped copies may be in memory beside it.
  std::size_t admit(std::size_t bytes) {
    peak_ = std::max(peak_, held_ += bytes);
    const std::size_t budget = std::min(limit_, std::max(smallest_budget, lookahead * peak_));
    return budget - std::min(budget, held_);
  }
  /// A copy has been dropped, or is no copy any more.
  void forget(std::size_t bytes) { held_ -= bytes; }
  /// Lets the budget follow the next phase of the program.
  void restart() { peak_ = 0; }

 private:
  static constexpr std::size_t lookahead = 3;
  static constexpr std::size_t smallest_budget = 8 << 20;

  std::size_t limit_;
  /// Bytes in the copies that the program has not dropped, and the most of them so far.
  std::size_t held_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace orrery::mpi

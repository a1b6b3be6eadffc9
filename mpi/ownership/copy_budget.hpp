#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "node/node.hpp"

namespace orrery::mpi {

/// Bounds the memory that copies of other ranks' data take at once. Without it, data that is ready from the
/// start, such as both factors of a product, would all arrive long before it is used.
///
/// The budget is a few times what the program would hold if it ran in order. Past it, a receive waits for the
/// oldest copies that the program has already dropped to be freed. Such waits point only backwards in the
/// submission order, so only a hold can deadlock them. Call it under the submission lock.
class CopyBudget {
 public:
  /// The budget never rises above `limit`.
  explicit CopyBudget(std::size_t limit) : limit_{limit} {}

  /// Counts a new copy, and returns the nodes that its receive must follow.
  std::vector<core::NodeRef> admit(std::size_t bytes);
  /// The program has dropped a copy, which `discard` will free.
  void release(std::size_t bytes, core::NodeRef discard);
  /// A copy has gone, or is no copy any more.
  void forget(std::size_t bytes) { held_ -= bytes; }
  /// Lets the budget follow the next phase of the program.
  void restart() { peak_ = 0; }

 private:
  struct Dropped {
    std::size_t bytes;
    core::NodeRef discard;
  };

  core::NodeRef pop_oldest();

  std::size_t limit_;
  /// Bytes in the copies that the program has not dropped, and the most of them so far.
  std::size_t held_{0};
  std::size_t peak_{0};
  /// Dropped copies that may still be in memory, and that no receive has waited for.
  std::deque<Dropped> dropped_;
  std::size_t dropped_bytes_ = 0;
};

}  // namespace orrery::mpi

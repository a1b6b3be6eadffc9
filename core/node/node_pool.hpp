#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "node/node.hpp"

namespace orrery::core {

/// Gives out its nodes round and round, and skips those in use. They come back in other cores' caches, and in
/// a ring the next few can be fetched ahead, as in a list they cannot.
class NodePool {
 public:
  // From one thread at a time.

  /// `taken` counts the nodes that have been taken and not untaken; it may be a few short.
  Node& take(std::uint64_t taken);
  /// Returns a node that has not been used.
  static void untake(Node& node);
  /// In no order.
  std::vector<Node*> unfinished() const;

  // From any thread.

  /// Empties a list of finished nodes into the pool. Returns the new `recycled()`.
  std::uint64_t recycle(NodeList& finished);
  std::uint64_t recycled() const { return recycled_.load(); }

 private:
  static constexpr std::size_t block_size = 64;

  std::size_t size() const { return blocks_.size() * block_size; }
  Node& after_cursor(std::size_t distance) const;
  void grow();

  /// In blocks, since an allocation for each would waste a sixth.
  std::vector<std::unique_ptr<std::array<Node, block_size>>> blocks_;
  /// At the node that was looked at last.
  std::size_t cursor_ = 0;
  alignas(cache_line) std::atomic<std::uint64_t> recycled_{0};
};

}  // namespace orrery::core

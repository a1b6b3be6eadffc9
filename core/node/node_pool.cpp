#include "node/node_pool.hpp"

#include <algorithm>
#include <limits>

namespace orrery::core {
namespace {

/// As a node's `pending`.
constexpr std::int32_t in_pool = std::numeric_limits<std::int32_t>::min();
/// Submitting this many tasks takes about as long as a line needs to come from another core.
constexpr std::size_t fetched_ahead = 8;

/// For all of x86-64, `__builtin_prefetch` would only share the lines, and a write would wait once more.
void prefetch_for_writing(const void* start, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += cache_line) {
    const std::byte* line = static_cast<const std::byte*>(start) + offset;
#if defined(__x86_64__)
    asm volatile("prefetchw (%0)" : : "r"(line));
#else
    __builtin_prefetch(line, 1);
#endif
  }
}

bool is_in_pool(const Node& node) { return node.pending.load(std::memory_order_acquire) == in_pool; }

}  // namespace

Node& NodePool::after_cursor(std::size_t distance) const {
  const std::size_t position = cursor_ + distance - (cursor_ + distance < size() ? 0 : size());
  return (*blocks_[position / block_size])[position % block_size];
}

/// Just ahead of the cursor, so that the oldest nodes still come next.
void NodePool::grow() {
  const std::size_t block = std::min(cursor_ / block_size + 1, blocks_.size());
  const auto added = blocks_.insert(blocks_.begin() + static_cast<std::ptrdiff_t>(block),
                                    std::make_unique<std::array<Node, block_size>>());
  std::ranges::for_each(**added, untake);
  cursor_ = block * block_size;
}

Node& NodePool::take(std::uint64_t taken) {
  do {
    cursor_ = cursor_ + 1 < size() ? cursor_ + 1 : 0;
    // With a quarter free, skipping costs a few looks for each node.
    if (blocks_.empty() || (!is_in_pool(after_cursor(0)) && 4 * (taken - recycled()) >= 3 * size())) grow();
  } while (!is_in_pool(after_cursor(0)));

  prefetch_for_writing(&after_cursor(fetched_ahead), sizeof(Node));
  if (const auto& edges = after_cursor(1).edges; !edges.is_inline())
    prefetch_for_writing(edges.begin(), 2 * cache_line);
  Node& node = after_cursor(0);
  node.pending.store(0, std::memory_order_relaxed);
  return node;
}

void NodePool::untake(Node& node) {
  node.successors.store(node.finished_mark(), std::memory_order_relaxed);
  node.pending.store(in_pool, std::memory_order_relaxed);
}

std::vector<Node*> NodePool::unfinished() const {
  std::vector<Node*> found;
  for (const auto& block : blocks_) {
    for (Node& node : *block) {
      if (!node.finished()) found.push_back(&node);
    }
  }
  return found;
}

std::uint64_t NodePool::recycle(NodeList& finished) {
  const std::size_t count = finished.size;
  while (Node* node = finished.pop()) node->pending.store(in_pool, std::memory_order_release);
  return recycled_.fetch_add(count) + count;
}

}  // namespace orrery::core

#pragma once

#include <algorithm>
#include <deque>
#include <ranges>

#include "node/node.hpp"

namespace orrery::core {

/// The successors of the tasks that one pipeline has issued. It finds those that wait for nothing else, which
/// the accelerator can then order by itself, with no round trip to the host. Only the pipeline's thread can
/// finish the issued tasks, so their edges stay in place.
class Successors {
 public:
  /// An edge from the task with that number on that stream.
  struct Wait {
    Node* successor;
    std::uint64_t serial;
    std::size_t stream;
    std::uint64_t number;
    /// Counts the tasks of all streams.
    std::uint64_t order;
    bool is_refused = false;
  };

  /// Adds the edges that the task has gained since `seen`, and advances that.
  void scan(const Node& task, const Edge*& seen, std::size_t stream, std::uint64_t number,
            std::uint64_t order) {
    const Edge* const newest = task.successors.load(std::memory_order_acquire);
    for (const Edge* edge = newest; edge != seen && waits_.size() < most_waits; edge = edge->next) {
      const std::uint64_t serial = edge->successor->serial;
      for (std::size_t offset = cache_line; offset < sizeof(Node); offset += cache_line)
        __builtin_prefetch(reinterpret_cast<const std::byte*>(edge->successor) + offset);
      waits_.insert(std::ranges::upper_bound(waits_, serial, {}, &Wait::serial),
                    {edge->successor, serial, stream, number, order});
    }
    seen = newest;
  }

  /// Call it once the stream's tasks before that number have finished, and before the next `claim`.
  void forget(std::size_t stream, std::uint64_t number) {
    std::erase_if(waits_, [=](const Wait& wait) { return wait.stream == stream && wait.number < number; });
    for (Wait& wait : waits_) wait.is_refused = false;
  }

  /// Claims the oldest successor that waits only for issued tasks, so that they do not release it too, and no
  /// submitter changes it. `is_due(task, waits)` must hold first, and `accept(task)` once it is claimed. The
  /// latter is not asked again until a task has finished. Returns null if there is none.
  Node* claim(const auto& is_due, const auto& accept) {
    for (auto first = waits_.begin(), end = first; first != waits_.end(); first = end) {
      Node& task = *first->successor;
      while (end != waits_.end() && end->successor == &task) ++end;
      auto count = static_cast<std::int32_t>(end - first);
      if (first->is_refused || task.pending.load(std::memory_order_acquire) != count ||
          !is_due(task, std::ranges::subrange{first, end}) ||
          !task.pending.compare_exchange_strong(count, count + Node::claimed))
        continue;
      if (accept(task)) {
        waits_.erase(first, end);
        return &task;
      }
      task.pending -= Node::claimed;
      first->is_refused = true;
    }
    return nullptr;
  }

  /// Whether an issued task has a predecessor that has yet to finish.
  static bool has_predecessors(const Node& task) {
    const std::int32_t pending = task.pending.load(std::memory_order_relaxed);
    return pending < 0 && pending != Node::claimed;
  }

 private:
  /// The successors that this leaves out are released in the usual way.
  static constexpr std::size_t most_waits = 256;

  /// By the successor's serial.
  std::deque<Wait> waits_;
};

}  // namespace orrery::core

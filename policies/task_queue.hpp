#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <mutex>
#include <vector>

#include "graph/node.hpp"

namespace orrery::policies {

/// Ready tasks, the highest priority first and then the oldest. Any thread may call it.
class alignas(core::cache_line) TaskQueue {
 public:
  /// Below every priority.
  static constexpr std::int64_t nothing = std::numeric_limits<std::int64_t>::min();

  void push(core::Node& task) {
    const std::scoped_lock lock{lock_};
    heap_.push_back({task.priority, task.places, task.serial, &task});
    std::ranges::push_heap(heap_, runs_later);
    publish();
  }

  /// The first task, if it can run there.
  core::Node* pop(core::Places place) {
    if (best_priority(place) == nothing) return nullptr;
    const std::scoped_lock lock{lock_};
    if (heap_.empty() || (heap_.front().places & place) == 0) return nullptr;
    std::ranges::pop_heap(heap_, runs_later);
    core::Node* task = heap_.back().task;
    heap_.pop_back();
    publish();
    return task;
  }

  /// The priority of what `pop` would give, without taking the lock.
  std::int64_t best_priority(core::Places place) const {
    const std::int64_t first = first_.load();
    return (first & place) != 0 ? first >> place_bits : nothing;
  }

 private:
  static constexpr int place_bits = 31;

  struct Entry {
    int priority;
    core::Places places;
    std::uint64_t serial;
    core::Node* task;
  };
  static constexpr auto runs_later = [](const Entry& a, const Entry& b) {
    return a.priority != b.priority ? a.priority < b.priority : a.serial > b.serial;
  };

  void publish() {
    const std::int64_t first =
        heap_.empty() ? 0 : std::int64_t{heap_.front().priority} << place_bits | heap_.front().places;
    if (first_.load(std::memory_order_relaxed) != first) first_.store(first);
  }

  core::SpinLock lock_;
  /// The first task's priority and places; 0 when there is none.
  std::atomic<std::int64_t> first_{0};
  std::vector<Entry> heap_;
};

}  // namespace orrery::policies

#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <limits>
#include <mutex>
#include <vector>

#include "node/node.hpp"

namespace orrery::policies {

/// Ready tasks, the most urgent first then the longest of those that the models have placed, and then the
/// oldest. Any thread may call it.
class alignas(core::cache_line) TaskQueue {
 public:
  /// Below every urgency.
  static constexpr std::int64_t nothing = std::numeric_limits<std::int64_t>::min();

  void push(core::Node& task, int urgency) {
    const std::scoped_lock lock{lock_};
    heap_.push_back({urgency, task.places, turn_of(task), &task});
    std::ranges::push_heap(heap_, runs_later);
    publish();
  }

  /// The first task, if it can run there.
  core::Node* pop(core::Places place) {
    if (first_urgency(place) == nothing) return nullptr;
    const std::scoped_lock lock{lock_};
    return heap_.empty() || (heap_.front().places & place) == 0 ? nullptr : take_first();
  }

  /// Among `depth` tasks near the front, the one of least finite `cost` that can run there.
  template <class Cost>
  core::Node* pop_cheapest(core::Places place, std::size_t depth, Cost cost) {
    if (first_urgency(place) == nothing) return nullptr;
    const std::scoped_lock lock{lock_};
    auto best = heap_.end();
    double least = HUGE_VAL;
    for (auto entry = heap_.begin(); entry != heap_.end() && depth != 0; ++entry, --depth) {
      const double own = (entry->places & place) != 0 ? cost(*entry->task) : HUGE_VAL;
      if (own >= least) continue;
      best = entry;
      least = own;
    }
    if (best == heap_.end()) return nullptr;
    *best = {std::numeric_limits<int>::max(), best->places, 0, best->task};
    std::ranges::push_heap(heap_.begin(), best + 1, runs_later);
    return take_first();
  }

  void drain(core::NodeList& tasks) {
    const std::scoped_lock lock{lock_};
    while (!heap_.empty()) tasks.push(*take_first());
  }

  /// The urgency of what `pop` would give, without taking the lock.
  std::int64_t first_urgency(core::Places place) const {
    const std::int64_t first = first_.load();
    return (first & place) != 0 ? first >> place_bits : nothing;
  }
  /// It may be out of date, so nothing may sleep or wake by it alone.
  std::size_t size() const { return size_.load(std::memory_order_relaxed); }

 private:
  static constexpr int place_bits = 31;

  struct Entry {
    int urgency;
    core::Places places;
    std::uint64_t turn;
    core::Node* task;
  };
  static std::uint64_t turn_of(const core::Node& task) {
    return std::uint64_t{255U - task.length} << 56 | task.serial;
  }
  static constexpr auto runs_later = [](const Entry& a, const Entry& b) {
    return a.urgency != b.urgency ? a.urgency < b.urgency : a.turn > b.turn;
  };

  core::Node* take_first() {
    std::ranges::pop_heap(heap_, runs_later);
    core::Node* task = heap_.back().task;
    heap_.pop_back();
    publish();
    return task;
  }

  void publish() {
    size_.store(heap_.size(), std::memory_order_relaxed);
    const std::int64_t first =
        heap_.empty() ? 0 : std::int64_t{heap_.front().urgency} << place_bits | heap_.front().places;
    if (first_.load(std::memory_order_relaxed) != first) first_.store(first);
  }

  core::SpinLock lock_;
  /// The first task's urgency and places; 0 when there is none.
  std::atomic<std::int64_t> first_{0};
  std::atomic<std::size_t> size_{0};
  std::vector<Entry> heap_;
};

}  // namespace orrery::policies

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

/// Ready tasks, the most urgent first. Among equals come the children of the newest parent, then the oldest
/// of the tasks that only this rank can run, and then the longest of those that the models have placed. Those
/// come last so that their predecessors run, and other ranks can steal them. Any thread may call it.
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

  /// The first task, if it can run there. In place of a child, a thief gets one of an older parent, which has
  /// more work below it.
  core::Node* pop(core::Places place, bool is_thief = false) {
    if (first_urgency(place) == nothing) return nullptr;
    const std::scoped_lock lock{lock_};
    if (heap_.empty() || (heap_.front().places & place) == 0) return nullptr;
    if (!is_thief || heap_.front().turn >= first_turn_of_others) return take_first();
    auto best = heap_.begin();
    for (auto entry = heap_.end() - std::min(std::ssize(heap_), most_looked_at); entry != heap_.end();
         ++entry) {
      const bool is_alike = entry->urgency == best->urgency && (entry->places & place) != 0;
      if (is_alike && entry->turn > best->turn && entry->turn < first_turn_of_others) best = entry;
    }
    return take(best);
  }

  /// A task that suits, from among those near the end, or else near the front.
  core::Node* pop_last(const auto& suits) {
    const std::scoped_lock lock{lock_};
    for (std::ptrdiff_t position = std::ssize(heap_) - 1; position >= 0; --position) {
      if (position < std::ssize(heap_) - most_looked_at) position = std::min(position, most_looked_at);
      if (suits(*heap_[position].task)) return take(heap_.begin() + position);
    }
    return nullptr;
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
    return best != heap_.end() ? take(best) : nullptr;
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
  static constexpr std::ptrdiff_t most_looked_at = 32;
  /// Only children that run before older tasks have smaller turns.
  static constexpr std::uint64_t first_turn_of_others = std::uint64_t{1} << 56;

  struct Entry {
    int urgency;
    core::Places places;
    std::uint64_t turn;
    core::Node* task;
  };
  static std::uint64_t turn_of(const core::Node& task) {
    if (task.length == core::Node::eager_child)
      return first_turn_of_others - task.join_edge().successor->serial;
    return (task.is_placed() ? 256U - task.length : 1U) * first_turn_of_others | task.serial;
  }
  static constexpr auto runs_later = [](const Entry& a, const Entry& b) {
    if (a.urgency != b.urgency) return a.urgency < b.urgency;
    return a.turn != b.turn ? a.turn > b.turn : a.task->serial > b.task->serial;
  };

  core::Node* take(std::vector<Entry>::iterator entry) {
    *entry = {std::numeric_limits<int>::max(), entry->places, 0, entry->task};
    std::ranges::push_heap(heap_.begin(), entry + 1, runs_later);
    return take_first();
  }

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

#pragma once

#include <atomic>
#include <cstdint>

#include "progress/progress_context.hpp"
#include "support/spin_lock.hpp"

namespace orrery::core {

/// Counts the program's tasks, of all front ends, for programs that wait for tasks and not for all nodes. A
/// task ends once its hooks have returned. Any thread may call it.
class TaskCount {
 public:
  explicit TaskCount(ProgressContext& progress_context) : progress_context_{progress_context} {}

  /// A front end may also count a callback that belongs to no task.
  void begin() { ++begun_; }
  void end() {
    const std::int64_t ended = ++ended_;
    if (watchers_of_each != 0 || (watchers_of_last != 0 && ended == begun_)) progress_context_.notify();
  }
  void note_ready() { ++ready_; }
  void end_ready() {
    --ready_;
    end();
  }

  std::int64_t begun() const { return begun_; }
  std::int64_t ended() const { return ended_; }
  std::int64_t unfinished() const {
    const std::int64_t gone = ended_;  // First, since a task submits before it ends.
    return begun_ - gone;
  }
  /// Running tasks count too.
  int ready() const { return ready_; }

  /// The threads that want the progress context notified at the end of each task, and of the last one.
  alignas(2 * cache_line) std::atomic<int> watchers_of_each{0};
  std::atomic<int> watchers_of_last{0};

 private:
  ProgressContext& progress_context_;
  // Submitters and workers each write lines of their own, which Intel's cores fetch in pairs.
  alignas(2 * cache_line) std::atomic<std::int64_t> begun_{0};
  alignas(2 * cache_line) std::atomic<std::int64_t> ended_{0};
  std::atomic<int> ready_{0};
};

}  // namespace orrery::core

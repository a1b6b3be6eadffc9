#pragma once

#include <atomic>
#include <cstdint>

#include <orrery/machine.hpp>

#include "node/node.hpp"
#include "progress/driver.hpp"

namespace orrery::core {

/// What CPU workers and accelerator pipelines have in common: counters that other threads may read.
class alignas(cache_line) EngineWorker : public Pollable {
 public:
  WorkerStatistics statistics() const { return {tasks_.load(relaxed), flops_.load(relaxed)}; }
  bool is_busy() const { return busy_.load(relaxed); }

 protected:
  void count(const Node& task) {
    if (task.role != detail::Role::user) return;
    tasks_.store(tasks_.load(relaxed) + 1, relaxed);
    flops_.store(flops_.load(relaxed) + task.flops, relaxed);
  }
  void set_busy(bool busy) { busy_.store(busy, relaxed); }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  std::atomic<std::uint64_t> tasks_{0};
  std::atomic<double> flops_{0};
  std::atomic<bool> busy_{false};
};

}  // namespace orrery::core

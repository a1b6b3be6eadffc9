#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "node/node.hpp"
#include "support/hash.hpp"

namespace orrery::core {

/// Timing a task costs too much beside a brief one, so after one only a sample of its like is timed.
/// Each worker has its own.
class Sampler {
 public:
  bool skips(const Node& task) {
    const std::uint64_t key = key_of(task);
    Slot& slot = slots_[key % slots_.size()];
    if (slot.key != key || slot.untimed_to_come == 0) return false;
    --slot.untimed_to_come;
    return true;
  }

  /// A task that says nothing of its work is timed only for predictions, so about once a millisecond.
  void note(const Node& task, double seconds, bool is_modelled) {
    const std::uint64_t key = key_of(task);
    if (!is_modelled) {
      slots_[key % slots_.size()] = {key, static_cast<int>(1e-3 / std::max(seconds, 1e-6))};
    } else if (seconds < brief) {
      slots_[key % slots_.size()] = {key, untimed_after_one};
    }
  }

  static constexpr double brief = 20e-6;

 private:
  static constexpr int untimed_after_one = 60;

  struct Slot {
    std::uint64_t key = 0;
    int untimed_to_come = 0;
  };

  static std::uint64_t key_of(const Node& task) {
    return Hash{}
        .add(std::bit_cast<std::uint64_t>(task.flops))
        .add(std::bit_cast<std::uintptr_t>(task.name))
        .value();
  }

  std::array<Slot, 61> slots_{};
};

}  // namespace orrery::core

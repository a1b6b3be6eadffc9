#pragma once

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

  void note(const Node& task, double seconds) {
    if (const std::uint64_t key = key_of(task); seconds < brief)
      slots_[key % slots_.size()] = {key, untimed_after_one};
  }

 private:
  static constexpr double brief = 20e-6;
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

#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "data/datum.hpp"
#include "support/hash.hpp"

namespace orrery::core {

/// How long the kernels that an accelerator has lately run have taken. It is rougher than the models, but
/// cheap enough to ask about every task, and it works under every policy.
class Durations {
 public:
  using Key = std::uint64_t;
  /// For a task whose like has not run.
  static constexpr double unknown = 1;

  static Key key_of(const Node& task) {
    std::size_t bytes = 0;
    for (const Operand& operand : task.operands) bytes += operand.datum->bytes;
    return Hash{}
        .add(std::bit_cast<std::uint64_t>(task.flops))
        .add(std::bit_cast<std::uintptr_t>(task.name))
        .add(bytes)
        .value();
  }

  double seconds(Key key) const {
    const Slot& slot = slots_[key % slots_.size()];
    return slot.key == key ? slot.seconds : unknown;
  }

  /// One sample can move the estimate only so far, since the host may have been slow to look.
  void note(Key key, double seconds) {
    Slot& slot = slots_[key % slots_.size()];
    slot = {key, slot.key == key ? std::clamp(seconds, slot.seconds / 8, 2 * slot.seconds) : seconds};
  }

 private:
  struct Slot {
    Key key = 0;
    double seconds = unknown;
  };

  std::array<Slot, 509> slots_{};
};

}  // namespace orrery::core

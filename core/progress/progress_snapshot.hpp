#pragma once

#include <cstdint>
#include <string>

#include <orrery/error.hpp>

namespace orrery::core {

/// A stall is reported after this long, which leaves time to ask the other ranks within ten seconds.
inline constexpr double stall_patience = 8;
/// A rank that has ended speaks only after this long, since the others may have much left to do.
inline constexpr double patience_of_leavers = 90;

/// What one rank's engine is doing, for the report of a stall.
struct ProgressSnapshot {
  /// Rises with every submission and every finished node.
  std::uint64_t progress = 0;
  bool is_active = false;

  // The rest is filled in only on request.
  /// The call in which a thread of the program has been waiting; empty if there is none.
  std::string waits_in;
  /// A thread that is not waiting may yet release data, reach a counting event or post a message.
  bool may_be_released = false;
  /// The oldest unfinished node, with no name if there is none. Its cause is the chain of what waits for it,
  /// and what it waits for.
  Failure oldest;
  /// It waits for another rank or for the program, and not merely for a worker.
  bool awaits_others = false;
  /// The rank that it waits for, or -1.
  int awaited_rank = -1;
};

/// Tells for how long nothing has happened, as far as it has been shown.
class StallTimer {
 public:
  double observe(std::uint64_t progress, bool is_active, double now) {
    if (is_active || progress != seen_) since_ = now;
    seen_ = progress;
    return now - since_;
  }

 private:
  std::uint64_t seen_ = UINT64_MAX;
  double since_ = 0;
};

}  // namespace orrery::core

#pragma once

#include <functional>

#include <orrery/export.hpp>

namespace orrery {

namespace core {
class ThreadTeam;
}

/// One member's view of the CPU workers that run a parallel task. A codelet's `fork_join` or `spmd` kernel
/// receives it, and may use it only until the kernel returns.
class ORRERY_API Team {
 public:
  /// With no arguments, makes a team of one, with which a parallel kernel can be called outside a task.
  explicit Team(core::ThreadTeam* thread_team = nullptr, int member = 0)
      : thread_team_{thread_team}, member_{member} {}

  /// Returns the number of members, which is the task's width.
  int size() const;
  /// Returns the number of this member, from 0 to `size() - 1`.
  int member() const { return member_; }

  /// Calls `share` on every member at once, and returns when all the calls have ended. Each call receives
  /// that member's `Team`. If some calls throw, the first of their exceptions is rethrown.
  /// @pre The caller is a fork-join kernel, and is not already inside `run`.
  /// @throws UsageError If the precondition does not hold. A team of one may not detect this.
  void run(const std::function<void(Team&)>& share);
  /// Blocks until all members have called it.
  /// @pre The caller is an SPMD kernel, or is inside `run`.
  /// @throws UsageError If another member returns or throws instead of reaching the barrier, or if the
  ///   precondition does not hold. A team of one may not detect the latter.
  void barrier();

 private:
  core::ThreadTeam* thread_team_;
  int member_;
};

}  // namespace orrery

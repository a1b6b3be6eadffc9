#pragma once

#include <functional>

#include <orrery/export.hpp>

namespace orrery {

namespace core {
class ThreadTeam;
}

/// The CPU workers that run one parallel task, as one of them sees them.
class ORRERY_API Team {
 public:
  /// With no thread team, a team of one.
  explicit Team(core::ThreadTeam* thread_team = nullptr, int member = 0)
      : thread_team_{thread_team}, member_{member} {}

  int size() const;
  /// From 0 to `size() - 1`.
  int member() const { return member_; }

  /// For a fork-join kernel: calls `share` on every member at once, and returns when all have. If some throw,
  /// it throws the first of their exceptions.
  void run(const std::function<void(Team&)>& share);
  /// For an SPMD kernel, or within `run`: waits for all members. It throws if one has ended instead.
  void barrier();

 private:
  core::ThreadTeam* thread_team_;
  int member_;
};

}  // namespace orrery

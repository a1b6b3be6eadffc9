#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <orrery/team.hpp>

#include "node/thread_state.hpp"

namespace orrery::core {

/// Who may join a thread team.
struct Invitation {
  std::vector<WorkerId> workers;  ///< If empty, any CPU worker.
  /// Whether they are exactly its members, in that order. Otherwise the last to join is member 0.
  bool is_in_order = false;
};

/// The threads of one parallel task. Member 0 runs the kernel, and the others serve it until it disbands
/// them.
class ThreadTeam {
 public:
  ThreadTeam(Node& node, Invitation invitation)
      : task{node}, size_{node.width}, invitation_{std::move(invitation)} {}

  int size() const { return size_; }
  /// Whether all members have joined, so that member 0 may start.
  bool is_complete() const { return complete_.load(); }
  /// Sleeps, and takes this member's share of each `run`.
  void serve(int member);
  void disband();
  bool is_disbanded() const;

  // See `Team`.
  void run(const std::function<void(Team&)>& share);
  void barrier();

  Node& task;
  /// Those that have joined.
  std::vector<WorkerId> workers;
  /// If set, it is told how many cores member 0 has to itself: one during `run`, and all of them afterwards.
  std::function<void(int)> set_leaders_cores;

 private:
  friend class GangScheduler;

  bool invites(WorkerId worker) const;
  /// Returns its member number.
  int admit(WorkerId worker);
  void take_share(int member, std::unique_lock<std::mutex>& lock);

  int size_;
  Invitation invitation_;
  std::atomic<bool> complete_{false};
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool disbanded_ = false;
  const std::function<void(Team&)>* share_ = nullptr;
  /// Member 0's during `run`; may be null.
  const NonBlockingScope* scope_ = nullptr;
  std::uint64_t runs_ = 0;
  int working_ = 0;
  std::exception_ptr first_failure_;
  std::uint64_t barriers_ = 0;
  int at_barrier_ = 0;
};

/// Gathers CPU workers into thread teams as they come free. Each joins the oldest thread team that invites
/// it, so thread teams never wait for each other's members. Any thread may call it.
class GangScheduler {
 public:
  struct Seat {
    std::shared_ptr<ThreadTeam> thread_team;
    int member;  ///< Member 0 starts the task.
  };

  void call(Node& task, Invitation invitation);
  bool is_calling(WorkerId worker) const { return calling_.load() && invites(worker); }
  std::optional<Seat> join(WorkerId worker);

 private:
  bool invites(WorkerId worker) const;

  std::atomic<bool> calling_{false};
  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<ThreadTeam>> short_handed_;
};

}  // namespace orrery::core

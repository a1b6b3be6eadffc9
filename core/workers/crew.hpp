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

#include "graph/node.hpp"

namespace orrery::core {

/// The threads of one parallel task. Member 0 runs the kernel, and the others serve it until it disbands
/// them.
class Crew {
 public:
  explicit Crew(Node& node) : task{node}, size_{node.width} {}

  int size() const { return size_; }
  /// Sleeps, and takes this member's share of each `run`.
  void serve(int member);
  void disband();
  bool is_disbanded() const;

  // See `Team`.
  void run(const std::function<void(Team&)>& share);
  void barrier();

  Node& task;
  /// Complete once member 0 has joined.
  std::vector<WorkerId> workers;

 private:
  void take_share(int member, std::unique_lock<std::mutex>& lock);

  int size_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool disbanded_ = false;
  const std::function<void(Team&)>* share_ = nullptr;
  std::uint64_t runs_ = 0;
  int working_ = 0;
  std::exception_ptr first_failure_;
  std::uint64_t barriers_ = 0;
  int at_barrier_ = 0;
};

/// Gathers CPU workers into crews as they come free. All join the oldest crew, so crews never wait for each
/// other's members. Any thread may call it.
class Muster {
 public:
  struct Seat {
    std::shared_ptr<Crew> crew;
    int member;  ///< The last to join is 0, and starts the task.
  };

  void call(Node& task);
  bool is_calling() const { return calling_.load(); }
  std::optional<Seat> join(WorkerId worker);

 private:
  std::atomic<bool> calling_{false};
  std::mutex mutex_;
  std::deque<std::shared_ptr<Crew>> short_handed_;
};

}  // namespace orrery::core

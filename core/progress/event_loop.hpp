#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <queue>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "progress/driver.hpp"

namespace orrery::core {

/// Drives any number of ranks in virtual time. The seed fixes the order of all steps, so a run repeats
/// exactly. A rank that has made no progress is stepped again only at an alarm of its own, or when its wait
/// times out, so an event costs the same however many ranks there are.
///
/// Each rank's program needs a stack, so it has a thread, but only one thread runs at a time. The one that
/// blocks runs the loop, until some rank can go on.
class EventLoop final : public Clock {
 public:
  using Program = std::function<void(int rank, std::shared_ptr<Driver> driver)>;

  explicit EventLoop(std::uint64_t seed) : random_{seed} {}

  /// Runs the program once for each rank, and rethrows the first exception that escapes. If nothing can ever
  /// happen again, every wait throws `Error`.
  void run(int ranks, const Program& program);

  /// A loop of one rank, whose program is the calling thread. A wait on another thread throws UsageError.
  static std::shared_ptr<Driver> for_this_thread();

  double now() const override { return now_; }
  void set_alarm(double time) override;
  void set_alarm_for(int rank, double time) override { alarms_.emplace(time, rank); }

 private:
  class RankDriver;

  struct Rank {
    std::condition_variable turn;
    bool ended = false;
    bool is_awake = false;
    const std::function<bool()>* done = nullptr;  ///< Null while the rank is not waiting.
    double deadline = 0;
    std::vector<Pollable*> pollables;
  };
  /// A time and a rank.
  using Alarm = std::pair<double, int>;

  void add_ranks(int count);
  bool wait(int rank, const std::function<bool()>& done, double seconds);
  void await_turn(int rank);
  void pass_turn();
  int next_rank();
  bool step(Rank& rank);
  void wake(int rank);
  void advance_time();

  std::mt19937_64 random_;
  double now_ = 0;
  double last_activity_ = 0;
  bool stepping_ = false;
  std::priority_queue<Alarm, std::vector<Alarm>, std::greater<>> alarms_;
  /// Of the waits that have not timed out.
  std::set<Alarm> deadlines_;
  std::vector<Rank> ranks_;
  std::vector<int> awake_;
  int unended_ = 0;

  std::mutex mutex_;
  int running_ = -1;
};

}  // namespace orrery::core

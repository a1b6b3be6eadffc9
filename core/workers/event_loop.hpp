#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <queue>
#include <random>
#include <vector>

#include "interfaces/driver.hpp"

namespace orrery::core {

/// Drives any number of ranks in virtual time. The seed fixes the order of all steps, so a run repeats
/// exactly.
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

  double now() const override { return now_; }
  void set_alarm(double time) override { alarms_.push(time); }

 private:
  class RankDriver;
  struct Rank {
    std::condition_variable turn;
    bool ended = false;
    const std::function<bool()>* done = nullptr;  ///< Null while the rank is not waiting.
    double deadline = 0;
  };
  struct RankJob {
    int rank;
    Stepper* stepper;
  };

  bool wait(int rank, const std::function<bool()>& done, double seconds);
  void await_turn(int rank);
  void pass_turn();
  int next_rank();
  bool step_all();
  void advance_time();

  std::mt19937_64 random_;
  double now_ = 0;
  double last_activity_ = 0;
  bool stepping_ = false;
  std::priority_queue<double, std::vector<double>, std::greater<>> alarms_;
  std::vector<RankJob> jobs_;
  std::vector<Rank> ranks_;

  std::mutex mutex_;
  int running_ = -1;
};

}  // namespace orrery::core

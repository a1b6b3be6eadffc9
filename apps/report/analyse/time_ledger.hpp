#pragma once

#include <optional>

#include "report/analyse/time_use.hpp"
#include "report/read/recording.hpp"

namespace orrery::report {

/// What is counted for each worker: the tasks that it runs or will run, by their state.
enum class Stage : std::uint8_t { unreleased, in_transit, ready, running_task, running_chore };

/// Follows a run through time, and books each moment of each worker to a use.
///
/// An idle worker blames whatever keeps back a task that it will run. If it has no such task, it waits for
/// the front: all tasks, on any rank, that no other task blocks. Its time is then shared out by what those
/// are doing.
class TimeLedger {
 public:
  TimeLedger(const Recording& recording, double start);

  /// Time never goes back.
  void advance(double time);
  void count_task(Index worker, Stage stage, int change);
  void count_copy(int rank, int change);
  void count_message(int change) { messages_ += change; }

  /// For each worker, up to now.
  std::vector<TimeUse> close();

 private:
  struct Account {
    std::array<int, 5> counts{};
    double since = 0;
    TimeUse front_time_since;
    TimeUse booked;

    int& operator[](Stage stage) { return counts[static_cast<std::size_t>(stage)]; }
    int operator[](Stage stage) const { return counts[static_cast<std::size_t>(stage)]; }
  };

  std::optional<Use> own_use(Index worker) const;
  void add_to_front(Index worker, int sign);
  void book(Index worker);

  const Recording& recording_;
  double now_;
  std::vector<Account> accounts_;
  std::vector<int> copies_by_rank_;
  int copies_ = 0;
  int messages_ = 0;
  TimeUse front_;       ///< Its tasks, by the cause that they stand for.
  TimeUse front_time_;  ///< What a worker would have booked that had always waited for the front.
};

}  // namespace orrery::report

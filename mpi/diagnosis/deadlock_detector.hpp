#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "diagnosis/diagnosis.hpp"
#include "progress/clock.hpp"
#include "progress/progress_snapshot.hpp"
#include "transport/transport.hpp"

namespace orrery::mpi {

/// Finds out why the job stands still. A rank that has waited in vain asks all the others, round after round;
/// where several do, the lowest goes on, so each stall is reported once. A state machine with no thread or
/// lock.
class DeadlockDetector {
 public:
  struct Subject {
    /// This rank's status, with a story only if it is asked for. The inquiry adds what depends on time, and
    /// withdraws `blocked` unless the waiting thread has confirmed it.
    std::function<Status(bool with_explanation)> status;
    /// Called on every rank when a deadlock is certain.
    std::function<void(Failure)> on_deadlock;
  };

  DeadlockDetector(Transport& transport, core::Clock& clock, Subject subject);

  void set_abort(std::optional<double> seconds, bool on_deadlock) {
    abort_after_ = seconds;
    aborts_on_deadlock_ = on_deadlock;
  }

  /// A thread has just found that it must go on waiting.
  void on_watchdog_tick();
  void on_message(MessageKind kind, Rank peer, Reader message);
  /// While it is open, the transport must be polled, and this called.
  void step();
  bool is_open() const { return round_began_.has_value(); }
  /// Leaves the round unjudged, since the wait is over and the program may call MPI itself.
  void end_round() { round_began_.reset(); }
  /// From now on it sends nothing.
  void close();

 private:
  Status observe(bool with_explanation);
  bool should_ask(double still) const;
  void ask(int rank);
  void judge(double asked_at);
  void tell_all(const std::optional<Failure>& deadlock);

  Transport& transport_;
  core::Clock& clock_;
  Subject subject_;
  int me_;
  std::optional<double> abort_after_;
  bool aborts_on_deadlock_ = false;
  bool is_closed_ = false;

  core::StallTimer stall_timer_;
  double still_ = 0;
  int ticks_while_still_ = 0;
  bool is_told_ = false;
  double silenced_until_ = 0;

  std::uint32_t round_ = 0;
  std::optional<double> round_began_;
  std::vector<std::optional<Status>> statuses_;
  /// A rank that does not poll is asked only once.
  std::vector<bool> owes_answer_;
  std::optional<std::uint64_t> frozen_at_;
  double last_sign_of_life_ = 0;
};

}  // namespace orrery::mpi

#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <orrery/checkpoint.hpp>

namespace orrery {

/// From now on SIGUSR1, by which a batch system warns of the time limit, is only noted. Call it early, since
/// the signal would otherwise end the process.
ORRERY_API void catch_stop_signal();
/// Gives the signal its usual effect again, also if it has come already.
ORRERY_API void release_stop_signal();
/// Whether this process has had the signal since `catch_stop_signal`.
ORRERY_API bool stop_signal_came();

/// A computation in steps, between which `data` holds all its state.
struct ResumableLoop {
  std::int64_t steps = 0;
  /// Submits the tasks of one step. Steps count from 0.
  std::function<void(std::int64_t step)> submit;
  DataSet data;
  /// The steps that a restored checkpoint has done; nothing for a fresh start.
  std::optional<std::int64_t> restored;
  double seconds_between_saves = 600;
  /// The state to save after that many steps. By default it is that number, in decimal.
  std::function<std::string(std::int64_t done)> state = [](std::int64_t done) {
    return std::to_string(done);
  };
  /// Data of which each step writes some, as long as this rank has work. The loop waits for it to keep pace
  /// with the tasks. By default it is `data`. A smaller set costs less, above all without data that is split
  /// or reduced into, since that is gathered on its owner after every step.
  std::optional<DataSet> watched;
};

/// How `run_resumable` has ended. It is the same on all ranks.
struct LoopEnd {
  /// The steps that have run, those before the restored checkpoint included.
  std::int64_t done = 0;
  /// Some rank has had the stop signal.
  bool was_stopped = false;
  /// After a stop: a checkpoint has all the steps that are done.
  bool is_saved = false;
};

/// Collective. Runs the steps that are left, and waits for them. It saves at the given interval, and saves
/// and returns early when any rank has had the stop signal. At most two steps are unfinished at a time, so a
/// save comes promptly. A loop that finishes leaves a checkpoint, though not always one of its last step.
/// @throws TaskError if a task has failed.
ORRERY_API LoopEnd run_resumable(Runtime& runtime, Checkpoints& checkpoints, const ResumableLoop& loop,
                                 Runtime::Site site = Runtime::Site::current());

}  // namespace orrery

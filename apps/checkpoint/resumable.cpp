#include <orrery/resumable.hpp>

#include <atomic>
#include <chrono>
#include <csignal>
#include <utility>

#include "save.hpp"

namespace orrery {
namespace {

std::atomic<bool> came = false;

struct Wishes {
  bool stop;
  bool save;
};

/// Each is what any rank wishes.
Wishes agree_on_wishes(Runtime& runtime, bool is_due) {
  Wishes wishes{stop_signal_came(), is_due};
  runtime.all_reduce(std::span{&wishes, 1},
                     [](Wishes a, Wishes b) { return Wishes{a.stop || b.stop, a.save || b.save}; });
  return wishes;
}

}  // namespace

void catch_stop_signal() {
  struct sigaction action{};
  action.sa_handler = [](int) { came = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGUSR1, &action, nullptr);

  // A launcher may have blocked it, so that it waits while the program is loaded.
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, SIGUSR1);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

void release_stop_signal() {
  std::signal(SIGUSR1, SIG_DFL);
  if (came) std::raise(SIGUSR1);
}

bool stop_signal_came() { return came; }

LoopEnd run_resumable(Runtime& runtime, Checkpoints& checkpoints, const ResumableLoop& loop,
                      Runtime::Site site) {
  using Status = Checkpoints::Status;
  using Clock = std::chrono::steady_clock;
  std::int64_t done = loop.restored.value_or(0);
  bool has_checkpoint = loop.restored.has_value();
  const bool was_complete = has_checkpoint && done >= loop.steps;
  const auto save_and_wait = [&] {
    checkpoints.save(loop.data, loop.state(done), site);
    return checkpoints.finish() == Status::committed;
  };
  Clock::time_point last_save = Clock::now();
  std::optional<Milestone> step_before;
  while (done < loop.steps) {
    loop.submit(done++);
    const DataSet& watched = loop.watched ? *loop.watched : loop.data;
    const Milestone this_step =
        checkpoint::milestone_of(runtime, checkpoint::bring_home(runtime, watched.expanded(), site), site);
    if (const auto before = std::exchange(step_before, this_step)) before->wait(site);
    const Status status = checkpoints.poll();
    has_checkpoint |= status == Status::committed;
    const std::chrono::duration<double> since_save = Clock::now() - last_save;
    const Wishes wishes = agree_on_wishes(runtime, since_save.count() >= loop.seconds_between_saves);
    if (wishes.stop) {
      const bool is_saved = save_and_wait();
      runtime.wait();
      return {done, true, is_saved};
    }
    if (wishes.save && status != Status::writing && done < loop.steps) {
      last_save = Clock::now();
      checkpoints.save(loop.data, loop.state(done), site);
    }
  }
  runtime.wait();
  has_checkpoint |= checkpoints.poll() == Status::committed;
  // The work that a save under way was to protect is done.
  if (has_checkpoint) {
    checkpoints.cancel();
  } else {
    has_checkpoint = checkpoints.finish() == Status::committed;
  }
  if (agree_on_wishes(runtime, false).stop) return {done, true, was_complete || save_and_wait()};
  if (!has_checkpoint) save_and_wait();
  return {done};
}

}  // namespace orrery

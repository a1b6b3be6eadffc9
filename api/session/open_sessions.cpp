#include "open_sessions.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "progress/thread_driver.hpp"
#include "session.hpp"
#include "support/messages.hpp"
#include "trace/recorder.hpp"
#include "transport/first_at_exit.hpp"

namespace orrery::api {
namespace {

/// Never destroyed, since runtimes may outlive `main`.
struct OpenSessions {
  std::mutex mutex;
  std::vector<Session*> all;
  bool is_exiting = false;
  /// The thread whose exit has cut a session's work short.
  std::optional<std::thread::id> interrupter;
  int exit_status = 0;
  /// Those that `destroy_in_background` has yet to destroy.
  std::atomic<int> leaving{0};
  std::atomic<bool> statics_are_destroyed{false};
};

OpenSessions& open_sessions() {
  static OpenSessions& open = *new OpenSessions;
  return open;
}

/// A child has the memory of its parent's sessions, with locks in any state, and none of their threads.
void abandon_sessions_in_child() {
  OpenSessions& open = open_sessions();
  for (const Session* session : open.all) session->progress_context().abandon_in_child();
  open.all.clear();
  open.leaving = 0;
  open.mutex.unlock();
}

/// The destructor of a static runtime waits for the other ranks, which may be waiting for this one elsewhere.
void end_job_unless_others_follow(int status) {
  std::this_thread::sleep_for(std::chrono::duration<double>{core::stall_patience});
  std::unique_lock lock{open_sessions().mutex};
  const auto waiting = std::ranges::find_if(open_sessions().all, &Session::has_peers);
  if (waiting == open_sessions().all.end()) return;
  core::warn(core::lone_exit_report((*waiting)->rank(), status));
  lock.unlock();
  end_traces();
  std::fflush(nullptr);
  std::_Exit(status);
}

void on_exit_begun(int status, void* /*unused*/) {
  OpenSessions& open = open_sessions();
  std::unique_lock lock{open.mutex};
  // Several kernels may meet the same error. The first to exit runs the handlers and gives the status.
  if (open.interrupter && open.interrupter != std::this_thread::get_id()) {
    lock.unlock();
    for (;;) pause();
  }
  if (std::exchange(open.is_exiting, true)) return;
  status &= 0xff;
  open.exit_status = status;
  while (status == 0 && open.leaving != 0) {
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    lock.lock();
  }
  // A task that exits never ends, and a thread that fails leaves the main one still using the runtime.
  const bool interrupts = core::ThreadDriver::is_descendant() || (status != 0 && gettid() != getpid());
  for (Session* session : open.all) {
    session->waits().note_end_of_program();
    if (!interrupts && !session->waits().must_not_block()) {
      // Other ranks still need the tasks of a rank that succeeds.
      if (status != 0 || !session->has_peers()) session->pause_for_exit();
      continue;
    }
    open.interrupter = std::this_thread::get_id();
    session->progress_context().abandon_at_exit();
    session->halt();
  }
  if (status != 0 && std::ranges::any_of(open.all, &Session::has_peers))
    std::thread{end_job_unless_others_follow, status}.detach();
}

/// It runs after the destructors of the program, and so sees only sessions that nothing will destroy. Those
/// whose peers may need more of them halt once they have left the cluster.
[[gnu::destructor]] void halt_sessions_after_statics() {
  OpenSessions& open = open_sessions();
  open.statics_are_destroyed = true;
  {
    const std::scoped_lock lock{open.mutex};
    for (Session* session : open.all) {
      if (open.exit_status != 0 || !session->has_peers()) session->halt();
    }
  }
  end_traces();
}

}  // namespace

void enrol(Session& session) {
  static std::once_flag once;
  std::call_once(once, [] {
    pthread_atfork([] { open_sessions().mutex.lock(); }, [] { open_sessions().mutex.unlock(); },
                   abandon_sessions_in_child);
    watch_exit(1);
  });
  mpi::call_first_at_exit<on_exit_begun>();
  const std::scoped_lock lock{open_sessions().mutex};
  open_sessions().all.push_back(&session);
}

void withdraw(Session& session) {
  const std::scoped_lock lock{open_sessions().mutex};
  std::erase(open_sessions().all, &session);
}

void destroy_in_background(Session& session) {
  // A handler that is added now runs before the destructors of all statics so far.
  watch_exit(1);
  std::thread{[&session] {
    session.await_peers();
    OpenSessions& open = open_sessions();
    // After a failure the process is past the point where libraries may be called.
    if (const std::scoped_lock lock{open.mutex}; open.exit_status != 0) return;
    delete &session;
    --open.leaving;
  }}.detach();
  ++open_sessions().leaving;
}

void watch_exit(std::size_t threads) {
  // Handlers cannot be removed, and a program that starts more runtimes than this keeps them in no statics.
  constexpr std::uint64_t most_handlers = 16384;
  static std::atomic<std::uint64_t> handlers{0};
  // Each handler runs once, so each thread that may exit needs its own.
  for (; threads != 0 && handlers++ < most_handlers; --threads) on_exit(on_exit_begun, nullptr);
}

bool is_exit_ending() { return open_sessions().statics_are_destroyed; }

void end_traces() {
  const std::scoped_lock lock{open_sessions().mutex};
  for (const Session* session : open_sessions().all) {
    if (core::Recorder* recorder = session->recorder()) recorder->cut_short();
  }
}

}  // namespace orrery::api

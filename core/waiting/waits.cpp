#include "waiting/waits.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "progress/thread_driver.hpp"
#include "support/messages.hpp"
#include "trace/recorder.hpp"

namespace orrery::core {
namespace {

constexpr std::string_view waiting_for_room = "a submission, for room";

/// Puts its own lifetime in the trace.
class TracedWait {
 public:
  TracedWait(Recorder& recorder, std::string_view call) : recorder_{recorder}, call_{call} {}
  TracedWait(const TracedWait&) = delete;
  TracedWait& operator=(const TracedWait&) = delete;
  ~TracedWait() { recorder_.waited(call_, start_); }

 private:
  Recorder& recorder_;
  std::string_view call_;
  double start_ = recorder_.now();
};

}  // namespace

void Waits::make_room() {
  const auto is_full = [&] {
    const std::uint64_t limit = window_.has_too_much_garbage() ? 0 : graph_.recycled() + window_.nodes();
    room_until_.store(limit, std::memory_order_relaxed);
    return graph_.submitted() >= limit;
  };
  if (!is_full() || must_not_block()) return;

  // Waiting for a quarter of the window keeps the submitter from waking for every task.
  const std::size_t most = has_at_most(window_.nodes() - 1) ? window_.nodes() - 1 : window_.nodes() * 3 / 4;
  const auto has_drained = [&] { return has_at_most(most) && window_.has_room_for_garbage(); };
  ++threads_awaiting_room_;
  const std::unique_ptr<std::atomic<int>, decltype([](std::atomic<int>* count) { --*count; })> awaiting{
      &threads_awaiting_room_};
  if (tasks_ != nullptr) return wait_unless_still(has_drained);
  // A kernel may be waiting for this thread, and so keep the engine active in vain.
  const double patience = patience_with_kernels();
  auto may_hold_up_kernel = [&, timer = StallTimer{}]() mutable {
    return timer.observe(graph_.recycled(), !is_active(), context_.now()) >= patience;
  };
  while (!has_drained()) {
    // Data may come to be held meanwhile.
    const auto should_look = [&] { return has_drained() || may_hold_up_kernel() || may_await_program(); };
    until(std::cref(should_look), {.call = waiting_for_room, .may_be_circular = false});
    // With transfers pending, a late rank is the likelier cause, and is no reason to grow.
    const ProgressHook* progress_hook = context_.progress_context.progress_hook();
    const double seconds = progress_hook != nullptr && progress_hook->has_work() ? 1 : 0.01;
    const std::uint64_t before = graph_.recycled();
    if (context_.progress_context.wait(has_drained, seconds)) return;
    const bool is_still = !is_active() && (progress_hook == nullptr || !progress_hook->moving());
    if (graph_.recycled() == before && (is_still || may_hold_up_kernel())) {
      window_.grow();
      return;
    }
  }
}

double Waits::patience_with_kernels() const {
  if (ThreadDriver::is_descendant()) return 0;
  // Any other thread but the main one may belong to a pool that kernels use.
  const bool is_real = dynamic_cast<ThreadDriver*>(&context_.progress_context.driver()) != nullptr;
  return is_real && gettid() != getpid() ? 2 * static_cast<double>(window_.growth()) : HUGE_VAL;
}

void Waits::pause_until_next_wait() {
  context_.scheduler.pause();
  is_paused_for_exit_ = true;
}

void Waits::end_pause_for_exit() {
  if (is_paused_for_exit_.load(std::memory_order_relaxed) && is_paused_for_exit_.exchange(false))
    context_.scheduler.end_pause();
}

void Waits::wait_unless_still(const std::function<bool()>& has_drained) {
  constexpr double first_patience = 0.25;
  constexpr double longest_patience = 4;
  // Held data or a pending message is a likely cause, and then the window grows sooner.
  const double patience =
      may_await_program() && !is_active()
          ? first_patience / 4
          : std::min(first_patience * static_cast<double>(window_.growth()), longest_patience);
  std::optional<TracedWait> traced;
  if (context_.recorder != nullptr) traced.emplace(*context_.recorder, waiting_for_room);
  for (;;) {
    end_pause_for_exit();
    const std::uint64_t ended = tasks_->ended();
    const std::uint64_t recycled = graph_.recycled();
    const std::uint64_t submitted = graph_.submitted();
    if (context_.progress_context.wait(has_drained, patience)) return;
    // Tasks that submit their own successors go on ending, but free no room.
    const std::uint64_t finished =
        std::max<std::uint64_t>(tasks_->ended() - ended, graph_.recycled() - recycled);
    const std::uint64_t added = graph_.submitted() - submitted;
    if (finished <= added + std::min<std::uint64_t>(added, workers_.size())) return window_.grow();
  }
}

void Waits::add_garbage(std::size_t bytes) {
  if (bytes < Window::bytes_for_a_node) return;
  window_.add_garbage(bytes);
  if (window_.has_too_much_garbage()) room_until_.store(0, std::memory_order_relaxed);
}

void Waits::remove_garbage(std::size_t bytes) {
  if (bytes < Window::bytes_for_a_node) return;
  window_.remove_garbage(bytes);
  if (threads_awaiting_room_ != 0 && window_.has_room_for_garbage()) context_.progress_context.notify();
}

bool Waits::for_all(std::string_view call, OnTrouble on_trouble) {
  ReplicaDirectory& directory = context_.memories.directory;
  directory.begin_write_back();
  const auto all_done = [&] { return has_at_most(0) && !directory.downloads_pending(); };
  const auto restore = [&] {
    directory.end_write_back();
    if (Spill* spill = context_.memories.spill.get()) {
      const auto lock = directory.lock();
      spill->retry_disk();
    }
    window_.shrink_back();
    room_until_ = 0;
  };
  bool done = false;
  try {
    done = until(all_done, {call, nullptr, on_trouble});
  } catch (...) {
    restore();
    throw;
  }
  restore();
  return done;
}

bool Waits::until(const std::function<bool()>& done, const Wait& wait) {
  ORRERY_ASSERT(!NonBlockingScope::covers(context_.dispatcher) && !Deferral::is_in_force() &&
                !submission_lock_.is_held_by_caller());
  ProgressContext& progress_context = context_.progress_context;
  end_pause_for_exit();
  std::optional<TracedWait> traced;
  if (context_.recorder != nullptr && !done()) traced.emplace(*context_.recorder, wait.call);
  if (progress_context.wait(done, ProgressContext::watchdog_period)) return true;
  const Waiters::Entry entry{waiters_, wait.call, wait.awaited};
  StallTimer stall_timer;
  StallTimer kernels_timer;
  bool has_warned = false;
  const auto report_stall = [&](double still, const auto& cause) {
    const bool ends_job = abort_after_ && still >= *abort_after_;
    if (!ends_job && (still < stall_patience || std::exchange(has_warned, true))) return;
    const std::string report =
        stall_report(still, fmt::format("the program is in {}, {}", wait.call, cause()), ends_job);
    ends_job ? end_job(report) : warn(report);
  };
  ProgressHook* progress_hook = progress_context.progress_hook();
  const std::unique_ptr<ProgressHook, decltype([](ProgressHook* watched) { watched->look_away(); })> watching{
      progress_hook};
  do {
    end_pause_for_exit();
    if (check_interruption_ != nullptr && wait.on_trouble == OnTrouble::throw_error) check_interruption_();
    const ProgressSnapshot now = progress_snapshot(false);
    const bool is_moving = progress_hook != nullptr && progress_hook->moving();
    const double still =
        stall_timer.observe(now.progress, now.is_active || is_moving, progress_context.driver().now());
    if (wait.may_be_circular) refuse_cycle(wait, done, still);
    if (wait.on_trouble == OnTrouble::give_up && still >= stall_patience + 2) return false;
    // A kernel that waits for this thread keeps the engine active, so no other check would notice it.
    if (ThreadDriver::is_descendant() && now.is_active) {
      report_stall(kernels_timer.observe(now.progress, false, context_.now()), [] {
        return "on a thread that a kernel has started; if that kernel waits for the thread, neither can end";
      });
    }
    if (progress_hook != nullptr) {
      progress_hook->watchdog_tick();
    } else if (program_has_ended_ && still >= stall_patience) {
      end_job(fmt::format("the program has exited, but {} cannot end: {}", wait.call,
                          progress_snapshot(true).oldest.cause));
    } else {
      report_stall(still, [this] { return "where " + progress_snapshot(true).oldest.cause; });
    }
  } while (!progress_context.wait(done, ProgressContext::watchdog_period));

  return true;
}

void Waits::refuse_cycle(const Wait& wait, const std::function<bool()>& done, double still) {
  // Where others may end this thread's holds, only a long stall with no message to come and no other thread
  // shows that none will.
  const ProgressHook* progress_hook = context_.progress_context.progress_hook();
  const bool is_up_to_caller =
      !waiters_.shares_holds() ||
      (still >= stall_patience && (progress_hook == nullptr || !progress_hook->has_work()) &&
       !waiters_.has_free_thread());
  std::unique_lock lock{submission_lock_};
  std::string cycle = is_up_to_caller ? waiters_.cycle(graph_) : std::string{};
  if (cycle.empty() && still > 0) cycle = waiters_.cycle_of_tasks(graph_);
  lock.unlock();
  // If the wait has just ended, the awaited node may already be another one, or a hold of this thread's.
  if (cycle.empty() || done()) return;
  const std::string message = "deadlock: " + cycle;
  if (wait.on_trouble != OnTrouble::throw_error) end_job(message);
  warn(message);
  throw UsageError{message};
}

void Waits::end_job(std::string_view reason) const {
  if (context_.recorder != nullptr) context_.recorder->flush();
  if (ProgressHook* progress_hook = context_.progress_context.progress_hook()) progress_hook->end_job(reason);
  warn(reason);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

ProgressSnapshot Waits::progress_snapshot(bool explained) const {
  ProgressSnapshot progress_snapshot{.progress = graph_.submitted() + graph_.recycled(),
                                     .is_active = is_active()};
  if (!explained || progress_snapshot.is_active) return progress_snapshot;
  const std::string withheld = context_.scheduler.withheld();
  const bool has_free_thread = waiters_.has_free_thread();
  const std::scoped_lock lock{submission_lock_};
  waiters_.explain(graph_, progress_snapshot);
  progress_snapshot.may_be_released |= has_free_thread;
  if (!withheld.empty()) progress_snapshot.oldest.cause += "; " + withheld;
  if (context_.scheduler.is_paused())
    progress_snapshot.oldest.cause += "; the program has paused the runtime";
  if (program_has_ended_) {
    progress_snapshot.may_be_released = false;
    progress_snapshot.awaits_others |= context_.scheduler.is_paused();
  }
  return progress_snapshot;
}

bool Waits::may_await_program() const {
  const ProgressHook* progress_hook = context_.progress_context.progress_hook();
  // A group may be waiting for workers, or its policy for a word from the program; but a late rank is
  // likelier.
  const bool may_lack_workers =
      !context_.scheduler.groups().is_empty() && (progress_hook == nullptr || !progress_hook->has_work());
  return waiters_.may_await_program() || context_.scheduler.is_paused() || may_lack_workers ||
         (progress_hook != nullptr && progress_hook->awaits_program());
}

std::ptrdiff_t Waits::busy_workers() const {
  return std::ranges::count_if(workers_, [](const auto& worker) { return worker->is_busy(); });
}

bool Waits::is_active() const {
  return std::ranges::any_of(workers_, [](const auto& worker) { return worker->is_busy(); }) ||
         (context_.memories.spill && context_.memories.spill->is_on_disk_job()) ||
         context_.dispatcher.has_deferred_nodes();
}

bool Waits::has_at_most(std::uint64_t unfinished) {
  for (;;) {
    // In this order, since a task submits before it is recycled.
    const std::uint64_t recycled = graph_.recycled();
    const std::uint64_t submitted = graph_.submitted();
    if (submitted <= recycled + unfinished) return true;
    const std::uint64_t needed = submitted - unfinished;
    std::uint64_t earliest = wake_at_.load();
    while (needed < earliest && !wake_at_.compare_exchange_weak(earliest, needed)) {
    }
    if (graph_.recycled() < needed) return false;
  }
}

void Waits::on_recycled(std::uint64_t recycled) {
  if (recycled < wake_at_.load()) return;
  wake_at_ = never;  // Each waiter that is not yet satisfied sets it again.
  context_.progress_context.notify();
}

void Waits::refuse_inside_task(std::string_view call) const {
  if (must_not_block()) throw UsageError{fmt::format("{} is not allowed inside a task or a callback", call)};
}

void Waits::refuse_while_holding(std::string_view call) {
  if (!waiters_.caller_holds()) return;
  const std::scoped_lock lock{submission_lock_};
  const Waiters::Entry entry{waiters_, call, nullptr};
  const std::string cycle = waiters_.cycle(graph_);
  throw UsageError{
      fmt::format("{} would never return: {}", call, cycle.empty() ? "this thread holds data" : cycle)};
}

}  // namespace orrery::core

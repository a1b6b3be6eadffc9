#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>

#include <string_view>

#include "node/thread_state.hpp"
#include "waiting/task_count.hpp"
#include "waiting/waiters.hpp"
#include "waiting/window.hpp"
#include "workers/worker.hpp"
#include "workers/worker_context.hpp"

namespace orrery::core {

/// Every way in which the user's threads block on the engine. None holds a lock meanwhile, and none stalls
/// in silence.
class Waits {
 public:
  using Workers = std::vector<std::unique_ptr<EngineWorker>>;

  /// `submission_lock` guards the graph. A stall of `abort_after` seconds ends the job.
  Waits(const WorkerContext& context, const Workers& workers, const Graph& graph, SpinLock& submission_lock,
        const Window::Limits& window, std::optional<double> abort_after)
      : context_{context},
        workers_{workers},
        graph_{graph},
        submission_lock_{submission_lock},
        abort_after_{abort_after},
        window_{window} {}

  /// Whether the caller is a kernel, a callback or a step of this engine's, and so cannot wait for it.
  bool must_not_block() const {
    return NonBlockingScope::covers(context_.dispatcher) || context_.progress_context.driver().inside_step();
  }

  /// Call it once before a task and all that is derived from it. Returns at once in a task or a callback.
  void for_room() {
    if (may_lack_room()) make_room();
  }
  /// If not, `for_room` has nothing to do.
  bool may_lack_room() const { return graph_.submitted() >= room_until_.load(std::memory_order_relaxed); }

  /// A thread in a wait that may throw calls `check` twice a second, and an exception from that ends the
  /// wait. The tasks go on. Call it before any wait.
  void allow_interruption(void (*check)()) { check_interruption_ = check; }

  /// For programs that count on submission never to block: a task may be waiting for anything that the
  /// submitter holds, such as a mutex. The window then grows whenever it is full and does not drain for a
  /// while. Call it before any submission.
  void grow_window_when_still(const TaskCount& tasks) { tasks_ = &tasks; }

  /// The program has given up that many bytes, which a node is going to free; and that node has.
  void add_garbage(std::size_t bytes);
  void remove_garbage(std::size_t bytes);

  /// For a wait that can never end, because the thread waits for data that it holds itself.
  enum class OnTrouble : std::uint8_t {
    throw_error,  ///< UsageError.
    end_job,
    give_up,  ///< Likewise, and the wait also returns false after any stall.
  };
  struct Wait {
    std::string_view call;
    const Node* awaited = nullptr;  ///< Null for all nodes.
    OnTrouble on_trouble = OnTrouble::throw_error;
    bool may_be_circular = true;
  };
  /// Until every node has finished and data with a host home is there.
  bool for_all(std::string_view call, OnTrouble on_trouble = OnTrouble::throw_error);
  /// Whoever makes `done()` true notifies the progress context.
  bool until(const std::function<bool()>& done, const Wait& wait);

  ProgressSnapshot progress_snapshot(bool explained) const;
  /// From now on, nothing that awaits a release, an event or a resume counts as able to go on.
  void note_end_of_program() { program_has_ended_ = true; }
  /// Workers start no task until some thread waits, or calls `end_pause_for_exit`.
  void pause_until_next_wait();
  void end_pause_for_exit();
  std::ptrdiff_t busy_workers() const;

  /// Throws UsageError inside a task or a callback.
  void refuse_inside_task(std::string_view call) const;
  /// Throws UsageError if the calling thread holds data, which a wait for all would wait for in turn.
  void refuse_while_holding(std::string_view call);
  Waiters& waiters() { return waiters_; }

  void on_recycled(std::uint64_t recycled);
  /// Prints the reason, and ends all ranks.
  [[noreturn]] void end_job(std::string_view reason) const;

 private:
  void make_room();
  /// For how many seconds the calling thread waits for room while a kernel runs and no task ends.
  double patience_with_kernels() const;
  void wait_unless_still(const std::function<bool()>& has_drained);
  /// Whether at most that many nodes are unfinished. If not, the progress context is notified once that may
  /// have changed.
  bool has_at_most(std::uint64_t unfinished);
  bool is_active() const;
  bool may_await_program() const;
  void refuse_cycle(const Wait& wait, const std::function<bool()>& done, double still);

  static constexpr std::uint64_t never = std::numeric_limits<std::uint64_t>::max();

  WorkerContext context_;
  const Workers& workers_;
  const Graph& graph_;
  SpinLock& submission_lock_;
  std::optional<double> abort_after_;
  Window window_;
  const TaskCount* tasks_ = nullptr;
  void (*check_interruption_)() = nullptr;
  /// The window is known to have room while fewer nodes than this have been submitted.
  std::atomic<std::uint64_t> room_until_{0};
  std::atomic<int> threads_awaiting_room_{0};
  Waiters waiters_;
  std::atomic<bool> program_has_ended_{false};
  std::atomic<bool> is_paused_for_exit_{false};
  /// The smallest count of recycled nodes that some waiter needs.
  alignas(cache_line) std::atomic<std::uint64_t> wake_at_{never};
};

}  // namespace orrery::core

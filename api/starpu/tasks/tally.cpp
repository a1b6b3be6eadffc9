// How many tasks are unfinished, and the waits for them.
#include "tasks/tally.hpp"

#include "runtime/instance.hpp"
#include "tasks/job.hpp"

namespace orrery::starpu {
namespace {

/// Submitters and workers each write lines of their own.
struct Tally {
  alignas(core::cache_line) std::atomic<std::int64_t> begun{0};
  alignas(core::cache_line) std::atomic<std::int64_t> ended{0};
  std::atomic<int> ready{0};
  alignas(core::cache_line) std::atomic<int> waiters{0};
  /// Those that wait for anything but the end of all tasks, and so are woken by each.
  std::atomic<int> eager_waiters{0};
  std::atomic<int> most{-1};
  std::atomic<int> least{-1};
  alignas(core::cache_line) std::atomic<std::int64_t> begun_elsewhere{0};
  std::atomic<std::int64_t> ended_elsewhere{0};

  std::int64_t unfinished() const {
    const std::int64_t gone = ended;
    return begun - gone;
  }
};

constinit Tally tally;

void wait_among(std::atomic<int>& waiters, std::string_view call, const std::function<bool()>& done) {
  ++waiters;
  guarded([&] {
    starpu_do_schedule();
    wait_until(call, done);
  });
  --waiters;
}

void wake_waiters() { instance().engine().progress_context().notify(); }

}  // namespace

void count_begun() { ++tally.begun; }

void count_ended() {
  const std::int64_t ended = ++tally.ended;
  if (tally.eager_waiters != 0 || (tally.waiters != 0 && ended == tally.begun)) wake_waiters();
}

std::uint64_t ended_count() { return tally.ended; }

void count_begun_elsewhere() { ++tally.begun_elsewhere; }
void count_ended_elsewhere() { ++tally.ended_elsewhere; }

int unfinished_in_initial_context() {
  // In this order, whatever changes between two reads adds to the result.
  std::int64_t count = -tally.ended;
  count += tally.ended_elsewhere;
  count -= tally.begun_elsewhere;
  return static_cast<int>(count + tally.begun);
}

void count_ready(int change) {
  const int ready = tally.ready += change;
  if (ready == 0 && tally.eager_waiters != 0) wake_waiters();
}

void wait_for_endings(std::string_view call, const std::function<bool()>& done) {
  wait_among(tally.eager_waiters, call, done);
}

void wait_in_all_contexts(std::string_view call) {
  wait_among(tally.waiters, call, [] { return tally.unfinished() == 0; });
}

void respect_submission_limit() {
  const int most = tally.most.load(std::memory_order_relaxed);
  if (most < 0 || tally.unfinished() <= most || must_not_block()) return;
  const int least = tally.least;
  starpu_task_wait_for_n_submitted(least >= 0 ? least : most);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_task_nsubmitted() { return static_cast<int>(tally.unfinished()); }
int starpu_task_nready() { return tally.ready; }
void starpu_set_limit_max_submitted_tasks(int limit_max) { tally.most = limit_max; }
void starpu_set_limit_min_submitted_tasks(int limit_min) { tally.least = limit_min; }

int starpu_task_wait_for_all() {
  if (const unsigned context = starpu_sched_ctx_get_context();
      context != 0 && context < STARPU_NMAX_SCHED_CTXS)
    return starpu_task_wait_for_all_in_ctx(context);
  wait_in_all_contexts("starpu_task_wait_for_all");
  return 0;
}

int starpu_task_wait_for_n_submitted(unsigned n) {
  wait_among(tally.eager_waiters, "starpu_task_wait_for_n_submitted",
             [n] { return tally.unfinished() <= n; });
  return 0;
}

int starpu_task_wait_for_no_ready() {
  wait_among(tally.eager_waiters, "starpu_task_wait_for_no_ready", [] { return tally.ready == 0; });
  return 0;
}

int starpu_task_finished(starpu_task* task) {
  const Job& job = job_of(*task);
  return job.submissions != 0 && job.ended.count() == job.submissions ? 1 : 0;
}

int starpu_task_wait(starpu_task* task) {
  if (task == nullptr || task->detach != 0 || task->synchronous != 0) return -EINVAL;
  wait_for_end(*task);
  return 0;
}

int starpu_task_wait_array(starpu_task** tasks, unsigned nb_tasks) {
  for (starpu_task* task : std::span{tasks, nb_tasks}) {
    if (const int error = starpu_task_wait(task); error != 0) return error;
  }
  return 0;
}

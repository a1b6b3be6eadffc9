#include "models/profiling.hpp"

#include <mutex>

#include "models/hooks.hpp"
#include "runtime/instance.hpp"
#include "support/clock.hpp"

namespace orrery::starpu {
namespace {

using std::chrono::nanoseconds;

enum class Activity : std::uint8_t { kernel, callback };

/// The time during which at least one of several things went on, as kernels do on an accelerator.
class Stopwatch {
 public:
  void start(nanoseconds time) {
    if (running_++ == 0) since_ = time;
  }
  void stop(nanoseconds time) {
    // Profiling may have been switched on after the start.
    if (running_ == 0) return;
    if (--running_ == 0) total_ += time - since_;
  }
  nanoseconds read(nanoseconds time) const { return running_ > 0 ? total_ + (time - since_) : total_; }

 private:
  int running_ = 0;
  nanoseconds since_{};
  nanoseconds total_{};
};

class alignas(core::cache_line) WorkerProfile {
 public:
  nanoseconds mark(Activity activity, void (Stopwatch::*event)(nanoseconds)) {
    const std::scoped_lock lock{mutex_};
    const nanoseconds time = now();
    ((activity == Activity::kernel ? kernels_ : callbacks_).*event)(time);
    return time;
  }

  starpu_profiling_worker_info read(WorkerStatistics done, bool resets) {
    const std::scoped_lock lock{mutex_};
    const nanoseconds time = now();
    const Reading present{time, kernels_.read(time), callbacks_.read(time), done};
    const nanoseconds total = time - since_.time;
    const nanoseconds executing = present.executing - since_.executing;
    const nanoseconds calling = present.calling - since_.calling;

    starpu_profiling_worker_info info{.start_time = as_timespec(since_.time),
                                      .total_time = as_timespec(total),
                                      .executed_tasks = static_cast<int>(done.tasks - since_.done.tasks),
                                      .flops = done.flops - since_.done.flops};
    info.executing_time = info.all_executing_time = as_timespec(executing);
    info.callback_time = info.all_callback_time = as_timespec(calling);
    if (is_profiling)
      info.sleeping_time = info.all_sleeping_time = as_timespec(std::max(total - executing - calling, {}));
    if (resets) since_ = present;
    return info;
  }

  void restart(WorkerStatistics done) {
    const std::scoped_lock lock{mutex_};
    kernels_ = callbacks_ = {};
    since_ = {.time = now(), .done = done};
  }

 private:
  struct Reading {
    nanoseconds time{};
    nanoseconds executing{};
    nanoseconds calling{};
    WorkerStatistics done;
  };

  std::mutex mutex_;
  Stopwatch kernels_;
  Stopwatch callbacks_;
  Reading since_;
};

struct Profiles {
  std::vector<WorkerProfile> workers{session().cost_model().workers().size()};
};

std::vector<WorkerProfile>& profiles() { return part<Profiles>().workers; }

timespec mark(Activity activity, void (Stopwatch::*event)(nanoseconds)) {
  const int worker = here().worker;
  return as_timespec(worker >= 0 ? profiles()[worker].mark(activity, event) : now());
}

starpu_profiling_worker_info read_worker(int worker, bool resets) {
  return profiles()[worker].read(session().statistics().workers[worker], resets);
}

}  // namespace

void profile_submission(starpu_task& task) {
  auto*& info = task.profiling_info;
  if (info == nullptr) info = static_cast<starpu_profiling_task_info*>(std::calloc(1, sizeof *info));
  if (info == nullptr) throw std::bad_alloc{};
  *info = {.submit_time = as_timespec(now()), .workerid = -1};
}

void profile_readiness(starpu_task& task) {
  if (auto* info = task.profiling_info) info->push_start_time = info->push_end_time = as_timespec(now());
}

void profile_start(starpu_task& task) {
  const timespec time = mark(Activity::kernel, &Stopwatch::start);
  auto* info = task.profiling_info;
  if (info == nullptr) return;
  info->workerid = here().worker;
  info->pop_start_time = info->pop_end_time = time;
  info->acquire_data_start_time = info->acquire_data_end_time = info->start_time = time;
}

void note_ended(starpu_task& task) {
  if (!is_profiling.load(std::memory_order_relaxed)) return;
  const timespec time = mark(Activity::kernel, &Stopwatch::stop);
  if (auto* info = task.profiling_info)
    info->end_time = info->release_data_start_time = info->release_data_end_time = time;
}

void note_callback_started(starpu_task& task) {
  if (!is_profiling.load(std::memory_order_relaxed)) return;
  const timespec time = mark(Activity::callback, &Stopwatch::start);
  if (auto* info = task.profiling_info) info->callback_start_time = time;
}

void note_callback_ended(starpu_task& task) {
  if (!is_profiling.load(std::memory_order_relaxed)) return;
  const timespec time = mark(Activity::callback, &Stopwatch::stop);
  if (auto* info = task.profiling_info) info->callback_end_time = time;
}

starpu_profiling_worker_info worker_profile(int worker) { return read_worker(worker, false); }

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_profiling_init() {
  if (running() == nullptr) return;
  guarded([] {
    const auto done = session().statistics().workers;
    for (std::size_t worker = 0; worker < done.size(); ++worker) profiles()[worker].restart(done[worker]);
    reset_bus_profiles();
  });
}

void starpu_profiling_set_id(int /*id*/) {}

int starpu_profiling_status_set(int status) {
  if (status != STARPU_PROFILING_ENABLE && status != STARPU_PROFILING_DISABLE) return -EINVAL;
  // Programs switch it off and then read what it measured.
  if (status == STARPU_PROFILING_ENABLE) starpu_profiling_init();
  return is_profiling.exchange(status == STARPU_PROFILING_ENABLE) ? STARPU_PROFILING_ENABLE
                                                                  : STARPU_PROFILING_DISABLE;
}

int starpu_profiling_status_get() {
  return is_profiling ? STARPU_PROFILING_ENABLE : STARPU_PROFILING_DISABLE;
}

int starpu_profiling_worker_get_info(int worker, starpu_profiling_worker_info* info) {
  if (worker < 0 || std::cmp_greater_equal(worker, starpu_worker_get_count())) return -EINVAL;
  const starpu_profiling_worker_info reading = guarded([&] { return read_worker(worker, true); });
  if (info != nullptr) *info = reading;
  return 0;
}

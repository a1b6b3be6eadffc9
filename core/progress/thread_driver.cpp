#include "progress/thread_driver.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>
#include <system_error>

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

/// A thread inherits the name of the one that starts it.
constexpr const char* thread_name = "orrery-worker";
constexpr double until_rung = 3600;
/// An idle worker spins for longer than it takes to wake all of a large host's, one after another.
constexpr double idle_spin = 1e-3;
/// Workers on the heels of the submitter keep taking the cache lines that it needs, and so it never gets
/// ahead. One that has caught up leaves it alone for the `lead`, if it submits several tasks within the
/// shorter time.
constexpr double lead = 50e-6;
constexpr double sign_of_a_burst = 4e-6;
/// A worker with work in flight elsewhere polls flat out, then offers its core between polls, and then naps.
/// Offering the core takes longer than a small message does.
constexpr double waiting_alone = 20e-6;
constexpr double waiting_spin = 5e-3;
constexpr double waiting_nap = 100e-6;
/// A helper interrupts a kernel each time it wakes, so it naps longer while it finds nothing to do.
constexpr double shortest_helper_nap = 100e-6;
constexpr double longest_helper_nap = 1e-3;

/// The driver that started this thread, if any.
constinit thread_local const ThreadDriver* driver_of_thread = nullptr;

}  // namespace

double ThreadDriver::now() const {
  return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

void ThreadDriver::start(Job job) try {
  const std::scoped_lock lock{mutex_};
  EventCount* event_count = job.event_count;
  std::thread thread{[this, job = std::move(job)] {
    driver_of_thread = this;
    pthread_setname_np(pthread_self(), thread_name);
    if (job.place) job.place();
    job.helper ? run_helper(job) : run_worker(job, stopping_);
  }};
  threads_.push_back({std::move(thread), event_count});
} catch (const std::system_error& error) {
  throw SettingError{std::string{"a thread cannot start ("} + error.what() +
                     "): raise ulimit -v or ulimit -u, or lower ORRERY_CPUS"};
}

void ThreadDriver::stop() {
  stopping_ = true;
  for (Thread& entry : threads_) entry.event_count->notify_all();
  for (Thread& entry : threads_) entry.thread.join();
  const std::scoped_lock lock{mutex_};
  threads_.clear();
}

bool ThreadDriver::wait(EventCount& event_count, const std::function<bool()>& done, double seconds) {
  const double deadline = now() + seconds;
  while (!done()) {
    const double left = deadline - now();
    if (left <= 0) return false;
    ++waiting_threads_;
    event_count.sleep(done, left);
    --waiting_threads_;
  }
  if (on_lull != nullptr) on_lull();
  return true;
}

void ThreadDriver::stand_in(Pollable& pollable, const std::function<bool()>& done) {
  const double start = now();
  while (!done()) {
    const double waited = now() - start;
    if (waited >= longest_helper_nap) return;
    if (pollable.step() != Step::progressed && waited >= waiting_alone) std::this_thread::yield();
  }
}

bool ThreadDriver::inside_step() const { return driver_of_thread == this; }

bool ThreadDriver::is_descendant() {
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return std::string_view{name.data()} == thread_name;
}

void ThreadDriver::run_worker(const Job& job, const std::atomic<bool>& stopping) const {
  const auto wanted = [&] { return job.pollable->has_work() || stopping.load(); };
  unsigned polls = 0;
  double waiting_since = 0;
  while (!stopping.load(std::memory_order_relaxed)) {
    const Step step = job.pollable->step();
    if (step == Step::waiting) {
      if (polls++ == 0) waiting_since = now();
      const double waited = now() - waiting_since;
      if (waited < waiting_alone) continue;
      if (waited < waiting_spin) {
        std::this_thread::yield();
      } else {
        job.event_count->sleep(wanted, waiting_nap);
      }
      continue;
    }
    polls = 0;
    if (step == Step::progressed) continue;

    give_lead(*job.pollable);
    double sleep_at = 0;
    for (unsigned turn = 0; !wanted(); ++turn) {
      relax(turn);
      if (turn % 32 != 31) continue;
      if (sleep_at == 0) sleep_at = now() + idle_spin;
      if (now() < sleep_at) continue;
      if (on_lull != nullptr) on_lull();
      job.event_count->sleep(wanted, until_rung);
      break;
    }
  }
}

void ThreadDriver::give_lead(const Pollable& pollable) const {
  const auto stay_away = [this](double seconds) {
    const double end = now() + seconds;
    for (unsigned turn = 0; waiting_threads_.load(std::memory_order_relaxed) == 0 && now() < end; ++turn)
      relax(turn);
  };
  const auto before = pollable.caught_up_with();
  if (!before) return;
  stay_away(sign_of_a_burst);
  if (pollable.caught_up_with() > *before + 1) stay_away(lead);
}

void ThreadDriver::run_helper(const Job& job) {
  double nap = shortest_helper_nap;
  while (!stopping_.load(std::memory_order_relaxed)) {
    const Step step = job.pollable->step();
    if (job.pollable->was_relieved()) {
      // While workers poll between short tasks, it would only take their cores.
      std::this_thread::sleep_for(std::chrono::duration<double>{longest_helper_nap});
    } else if (step == Step::progressed) {
      nap = shortest_helper_nap;
    } else if (job.pollable->has_work()) {
      std::this_thread::sleep_for(std::chrono::duration<double>{nap});
      nap = std::min(2 * nap, longest_helper_nap);
    } else {
      job.event_count->sleep([&] { return job.pollable->has_work() || stopping_.load(); }, until_rung);
    }
  }
}

}  // namespace orrery::core

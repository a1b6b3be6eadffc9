#include "support/clock.hpp"

#include <starpu.h>

#include <thread>

#include "runtime/instance.hpp"
#include "runtime/prediction.hpp"

using std::chrono::nanoseconds;

namespace orrery::starpu {
namespace {

const auto loaded = std::chrono::steady_clock::now();

nanoseconds length_of(const timespec* time) {
  return std::chrono::seconds{time->tv_sec} + nanoseconds{time->tv_nsec};
}

double microseconds(nanoseconds time) { return std::chrono::duration<double, std::micro>{time}.count(); }

void sleep_for(double seconds) {
  core::Driver* predicted = virtual_time();
  if (predicted == nullptr) return std::this_thread::sleep_for(std::chrono::duration<double>{seconds});
  if (must_not_block()) return;
  core::EventCount never_rung;
  predicted->set_alarm(predicted->now() + seconds);
  guarded([&] { predicted->wait(never_rung, [] { return false; }, seconds); });
}

}  // namespace

nanoseconds now() {
  const core::Driver* predicted = virtual_time();
  return predicted != nullptr
             ? std::chrono::round<nanoseconds>(std::chrono::duration<double>{predicted->now()})
             : std::chrono::steady_clock::now() - loaded;
}

timespec as_timespec(nanoseconds time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  return {whole.count(), (time - whole).count()};
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

double starpu_timing_now() { return microseconds(now()); }

void starpu_sleep(float seconds) { sleep_for(seconds); }
void starpu_usleep(float microseconds) { sleep_for(1e-6 * microseconds); }

double starpu_timing_timespec_to_us(timespec* time) { return microseconds(length_of(time)); }

double starpu_timing_timespec_delay_us(timespec* from, timespec* to) {
  return microseconds(length_of(to) - length_of(from));
}

long long orrery_starpu_nanoseconds(const timespec* time) { return length_of(time).count(); }

void starpu_timespec_clear(timespec* time) { *time = {}; }

void starpu_timespec_add(const timespec* one, const timespec* other, timespec* sum) {
  *sum = as_timespec(length_of(one) + length_of(other));
}

void starpu_timespec_accumulate(timespec* sum, const timespec* more) { starpu_timespec_add(sum, more, sum); }

void starpu_timespec_sub(const timespec* one, const timespec* other, timespec* difference) {
  *difference = as_timespec(length_of(one) - length_of(other));
}

#include "progress/event_loop.hpp"

#include <gtest/gtest.h>

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

/// Appends its name to a log at each of a few steps, a virtual hour apart.
struct Ticker final : Pollable {
  Ticker(Driver& own_driver, std::string& shared_log, char own_name)
      : driver{own_driver}, log{shared_log}, name{own_name} {}

  Step step() override {
    if (ticks == 10 || driver.now() < 3600 * ticks) return Step::idle;
    log += name;
    driver.set_alarm(3600 * ++ticks);
    return Step::progressed;
  }
  bool has_work() const override { return false; }

  Driver& driver;
  std::string& log;
  char name;
  int ticks = 0;
};

std::string run_tickers(std::uint64_t seed) {
  std::string log;
  EventLoop loop{seed};
  loop.run(3, [&](int rank, const std::shared_ptr<Driver>& driver) {
    EventCount event_count;
    Ticker ticker{*driver, log, static_cast<char>('a' + rank)};
    driver->start({&ticker, &event_count});
    EXPECT_TRUE(driver->wait(event_count, [&] { return ticker.ticks == 10; }, 1e6));
    driver->stop();
  });
  EXPECT_EQ(loop.now(), 9 * 3600);
  return log;
}

TEST(EventLoop, RepeatsARunExactlyForOneSeed) {
  EXPECT_EQ(run_tickers(1).size(), 30U);
  EXPECT_EQ(run_tickers(1), run_tickers(1));
  EXPECT_NE(run_tickers(1), run_tickers(2));
}

TEST(EventLoop, EndsADeadlockWithAnError) {
  const auto wait_for_nothing = [](int, const std::shared_ptr<Driver>& driver) {
    for (EventCount event_count; !driver->wait(event_count, [] { return false; }, 1);) {
    }
  };
  EXPECT_THROW(EventLoop{1}.run(2, wait_for_nothing), Error);
}

}  // namespace
}  // namespace orrery::core

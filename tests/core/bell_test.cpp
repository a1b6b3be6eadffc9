#include "workers/bell.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace orrery::core {
namespace {

/// Past the test's time-out, so a lost wake-up fails it.
constexpr double forever = 1e4;

TEST(Bell, LosesNoWakeUpInAPingPong) {
  constexpr int rounds = 5000;
  std::atomic<int> ball = 0;
  const auto play = [&](int parity, Bell& mine, Bell& theirs) {
    for (int turn = parity; turn < 2 * rounds; turn += 2) {
      const auto is_my_turn = [&] { return ball == turn; };
      while (!is_my_turn()) Bell::Search{mine}.sleep(is_my_turn, forever);
      ++ball;
      theirs.ring();
    }
  };
  Bell left;
  Bell right;
  std::thread other{[&] { play(1, right, left); }};
  play(0, left, right);
  other.join();
  EXPECT_EQ(ball, 2 * rounds);
}

TEST(Bell, WakesNobodyWhileAnotherThreadIsSearching) {
  Bell bell;
  std::thread sleeper{[&] { Bell::Search{bell}.sleep([] { return false; }, forever); }};
  while (!bell.has_sleepers()) std::this_thread::yield();
  {
    const Bell::Search search{bell};
    bell.ring();
    EXPECT_TRUE(bell.has_sleepers());
    bell.ring_all();
    EXPECT_FALSE(bell.has_sleepers());
  }
  sleeper.join();
}

}  // namespace
}  // namespace orrery::core

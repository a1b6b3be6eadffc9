#include "progress/event_count.hpp"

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
      while (!is_my_turn()) mine.sleep(is_my_turn, forever);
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

TEST(Bell, WakesOneSleeperForEachRingAndAllForRingAll) {
  Bell bell;
  std::atomic<int> asleep = 0;
  const auto sleep = [&] { bell.sleep([&] { return ++asleep < 0; }, forever); };
  const std::jthread one{sleep};
  const std::jthread other{sleep};
  while (asleep != 2) std::this_thread::yield();
  bell.ring();
  EXPECT_TRUE(bell.has_sleepers());
  bell.ring();
  EXPECT_FALSE(bell.has_sleepers());

  const std::jthread third{sleep};
  const std::jthread fourth{sleep};
  while (asleep != 4) std::this_thread::yield();
  bell.ring_all();
  EXPECT_FALSE(bell.has_sleepers());
}

}  // namespace
}  // namespace orrery::core

#include "progress/event_count.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace orrery::core {
namespace {

/// Past the test's time-out, so a lost wake-up fails it.
constexpr double forever = 1e4;

TEST(EventCount, LosesNoWakeUpInAPingPong) {
  constexpr int rounds = 5000;
  std::atomic<int> ball = 0;
  const auto play = [&](int parity, EventCount& mine, EventCount& theirs) {
    for (int turn = parity; turn < 2 * rounds; turn += 2) {
      const auto is_my_turn = [&] { return ball == turn; };
      while (!is_my_turn()) mine.sleep(is_my_turn, forever);
      ++ball;
      theirs.notify_one();
    }
  };
  EventCount left;
  EventCount right;
  std::thread other{[&] { play(1, right, left); }};
  play(0, left, right);
  other.join();
  EXPECT_EQ(ball, 2 * rounds);
}

TEST(EventCount, WakesOneSleeperOrAllAsItIsTold) {
  EventCount event_count;
  std::atomic<int> asleep = 0;
  const auto sleep = [&] { event_count.sleep([&] { return ++asleep < 0; }, forever); };
  const std::jthread one{sleep};
  const std::jthread other{sleep};
  while (asleep != 2) std::this_thread::yield();
  event_count.notify_one();
  EXPECT_TRUE(event_count.has_sleepers());
  event_count.notify_one();
  EXPECT_FALSE(event_count.has_sleepers());

  const std::jthread third{sleep};
  const std::jthread fourth{sleep};
  while (asleep != 4) std::this_thread::yield();
  event_count.notify_all();
  EXPECT_FALSE(event_count.has_sleepers());
}

}  // namespace
}  // namespace orrery::core

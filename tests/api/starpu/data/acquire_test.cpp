#include <atomic>
#include <cerrno>
#include <future>
#include <thread>

#include "support.hpp"

namespace orrery::testing {
namespace {

class Acquire : public StarpuTest {
 protected:
  Numbers numbers = counting(4);
};
using AcquireDeathTest = Acquire;

TEST_F(Acquire, FallsBetweenEarlierAndLaterTasks) {
  Handle handle = borrow(numbers);
  add(handle, 1);
  ASSERT_EQ(starpu_data_acquire(handle, STARPU_RW), 0);
  add(handle, 100);
  EXPECT_EQ(numbers, counting(4, 1));
  for (int& number : numbers) number *= 2;
  starpu_data_release(handle);
  starpu_data_unregister(handle);
  EXPECT_EQ(numbers, (Numbers{102, 104, 106, 108}));
}

TEST_F(Acquire, ForWritingAllocatesTemporaryData) {
  Handle handle = temporary(3);
  ASSERT_EQ(starpu_data_acquire(handle, STARPU_W), 0);
  std::ranges::fill(numbers_of(handle), 6);
  starpu_data_release(handle);
  add(handle, 1);
  EXPECT_EQ(contents(handle), Numbers(3, 7));
  starpu_data_unregister(handle);
}

TEST_F(Acquire, ATryFailsOnlyWhileItWouldWait) {
  Handle handle = borrow(numbers);
  ASSERT_EQ(starpu_data_acquire(handle, STARPU_R), 0);
  EXPECT_EQ(starpu_data_acquire_try(handle, STARPU_RW), -EAGAIN);
  ASSERT_EQ(starpu_data_acquire_try(handle, STARPU_R), 0);
  starpu_data_release(handle);
  starpu_data_release(handle);
  ASSERT_EQ(starpu_data_acquire_try(handle, STARPU_RW), 0);
  EXPECT_EQ(starpu_data_acquire_try(handle, STARPU_R), -EAGAIN);
  starpu_data_release(handle);
  starpu_data_unregister(handle);
}

TEST_F(Acquire, CallbacksRunInTurnAndAWaitForAllWaitsForThem) {
  Handle handle = borrow(numbers);
  const auto twice = [](void* held) {
    for (int& number : numbers_of(static_cast<Handle>(held))) number *= 2;
    EXPECT_EQ(starpu_data_acquire(static_cast<Handle>(held), STARPU_R), -EDEADLK);
    starpu_data_release(static_cast<Handle>(held));
  };
  for (int round = 0; round < 3; ++round) {
    add(handle, 1);
    ASSERT_EQ(starpu_data_acquire_cb(handle, STARPU_RW, twice, handle), 0);
  }
  starpu_task_wait_for_all();
  EXPECT_EQ(numbers, (Numbers{14, 22, 30, 38}));
  starpu_data_unregister(handle);
}

TEST_F(Acquire, AWaitForAllDoesNotWaitForTheRelease) {
  Handle handle = borrow(numbers);
  add(handle, 1);
  ASSERT_EQ(starpu_data_acquire(handle, STARPU_RW), 0);
  EXPECT_EQ(starpu_task_wait_for_all(), 0);
  starpu_data_release(handle);
  starpu_data_unregister(handle);
  EXPECT_EQ(numbers, counting(4, 1));
}

TEST_F(Acquire, AnotherThreadMayRelease) {
  Handle handle = borrow(numbers);
  ASSERT_EQ(starpu_data_acquire(handle, STARPU_RW), 0);
  add(handle, 1);
  const std::jthread other{[&] {
    numbers[0] = 50;
    starpu_data_release(handle);
  }};
  starpu_data_unregister(handle);
  EXPECT_EQ(numbers, (Numbers{51, 2, 3, 4}));
}

TEST_F(Acquire, ReleasingToAReadLetsReadersGoButNotWriters) {
  Handle handle = borrow(numbers);
  ASSERT_EQ(starpu_data_acquire(handle, STARPU_RW), 0);
  std::promise<int> seen;
  run({{handle, STARPU_R}}, [&](void** buffers) { seen.set_value(numbers_in(buffers[0])[0]); });
  add(handle, 1);
  numbers[0] = 9;
  starpu_data_release_to(handle, STARPU_R);
  EXPECT_EQ(seen.get_future().get(), 9);
  EXPECT_EQ(starpu_data_acquire_try(handle, STARPU_R), -EAGAIN);
  EXPECT_EQ(numbers[0], 9);
  starpu_data_release(handle);
  starpu_data_unregister(handle);
  EXPECT_EQ(numbers[0], 10);
}

TEST_F(Acquire, OnNoNodeItOnlyTakesItsTurn) {
  Handle handle = temporary(4);
  ASSERT_EQ(starpu_data_acquire_on_node(handle, STARPU_ACQUIRE_NO_NODE, STARPU_RW), 0);
  EXPECT_EQ(starpu_data_test_if_allocated_on_node(handle, STARPU_MAIN_RAM), 0U);
  count_from(handle, 1);
  EXPECT_EQ(starpu_data_acquire_try(handle, STARPU_R), -EAGAIN);
  starpu_data_release_on_node(handle, STARPU_ACQUIRE_NO_NODE);
  EXPECT_EQ(contents(handle), counting(4, 1));
  starpu_data_unregister(handle);
}

TEST_F(Acquire, InsideATaskItIsRefused) {
  Handle handle = borrow(numbers);
  int outcome = 0;
  run({}, [&](void**) { outcome = starpu_data_acquire(handle, STARPU_R); });
  starpu_task_wait_for_all();
  EXPECT_EQ(outcome, -EDEADLK);
  starpu_data_unregister(handle);
}

TEST_F(AcquireDeathTest, ReleasingWhatIsNotAcquiredEndsTheJob) {
  EXPECT_MISUSE(starpu_data_release(borrow(numbers)), "not acquired");
}

}  // namespace
}  // namespace orrery::testing

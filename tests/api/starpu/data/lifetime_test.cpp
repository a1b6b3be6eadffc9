// When a handle may end, and what a call may do where it must not block.

#include <cerrno>
#include <future>

#include "pairs.hpp"

namespace orrery::testing {
namespace {

/// Its handles count their ends, and `gate` holds up the tasks that read it.
class Lifetime : public StarpuTest {
 protected:
  void SetUp() override {
    StarpuTest::SetUp();
    ended = 0;
    ops.unregister_data_handle = [](Handle handle) { ended += handle == watched ? 1 : 0; };
    Pairs shape{{}, 4};
    Handle handle = nullptr;
    starpu_data_register(&handle, -1, &shape, &ops);
    watched = handle;
    gate = borrow(numbers);
    ASSERT_EQ(starpu_data_acquire(gate, STARPU_RW), 0);
  }

  void expect_to_outlive_tasks(int mode) {
    std::atomic<std::size_t> bytes = 0;
    for (int task = 0; task < 5; ++task) {
      run({{watched, mode}, {gate, STARPU_R}}, [&](void**) {
        if (ended == 0) bytes += starpu_data_get_size(starpu_task_get_current()->handles[0]);
      });
    }
    starpu_data_unregister_submit(watched);
    EXPECT_EQ(ended, 0);
    starpu_data_release(gate);
    starpu_shutdown();
    EXPECT_EQ(bytes, 5 * 32U);
    EXPECT_EQ(ended, 1);
  }

  static inline std::atomic<int> ended;
  static inline std::atomic<Handle> watched;
  static inline starpu_data_interface_ops ops = pairs_ops();
  static inline Numbers numbers = counting(4);
  Handle gate = nullptr;
};

TEST_F(Lifetime, AHandleOutlivesTheTasksThatTakeItAsScratch) { expect_to_outlive_tasks(STARPU_SCRATCH); }

TEST_F(Lifetime, AHandleOutlivesTheTasksThatReduceIntoIt) {
  starpu_codelet clear{};
  clear.cpu_funcs[0] = [](void** buffers, void*) { pairs_in(buffers[0]).side(0)[0] = 0; };
  starpu_codelet sum{};
  sum.cpu_funcs[0] = [](void** buffers, void*) {
    pairs_in(buffers[0]).side(0)[0] += pairs_in(buffers[1]).side(0)[0];
  };
  starpu_data_set_reduction_methods(watched, &sum, &clear);
  expect_to_outlive_tasks(STARPU_REDUX);
}

TEST_F(Lifetime, ACallbackMayUnregisterAHandleThatIsNotInUse) {
  const auto unregister = [](void* held) {
    starpu_data_release(static_cast<Handle>(held));
    starpu_data_unregister(watched);
    EXPECT_EQ(ended, 1);
  };
  ASSERT_EQ(starpu_data_acquire_cb(gate, STARPU_R, unregister, gate), 0);
  starpu_data_release(gate);
  starpu_task_wait_for_all();
  EXPECT_EQ(ended, 1);
}

TEST_F(Lifetime, ATryInsideATaskSaysThatBusyDataIsBusy) {
  int outcome = 0;
  run({}, [&](void**) { outcome = starpu_data_acquire_try(gate, STARPU_R); });
  starpu_task_wait_for_all();
  EXPECT_EQ(outcome, -EAGAIN);
  starpu_data_release(gate);
}

using FullWindow = StarpuUnstartedTest;

TEST_F(FullWindow, ATryDoesNotWaitForRoom) {
  set_variable("ORRERY_WINDOW", "8");
  ASSERT_EQ(starpu_init(&conf), 0);
  Numbers numbers{0};
  Handle handle = borrow(numbers);
  ASSERT_EQ(starpu_data_acquire(handle, STARPU_RW), 0);
  std::promise<void> filled;
  run({}, [&](void**) {
    for (int task = 0; task < 20; ++task) add(handle, 1);
    filled.set_value();
  });
  filled.get_future().wait();
  EXPECT_EQ(starpu_data_acquire_try(handle, STARPU_R), -EAGAIN);
  starpu_data_release(handle);
  starpu_data_unregister(handle);
  EXPECT_EQ(numbers[0], 20);
}

}  // namespace
}  // namespace orrery::testing

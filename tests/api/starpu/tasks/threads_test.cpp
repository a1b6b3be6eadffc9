// Programs that count on what StarPU never does: block a submission, or end a wait.

#include <malloc.h>

#include <chrono>
#include <mutex>
#include <thread>

#include "api/starpu/tasks/codelets.hpp"

namespace orrery::testing {
namespace {

using StarpuPatience = StarpuTest;

TEST_F(StarpuPatience, SubmissionGoesOnWhileTasksWaitForTheSubmittersMutex) {
  std::mutex mutex;
  int count = 0;
  Action step = [&] {
    const std::scoped_lock lock{mutex};
    ++count;
  };
  {
    const std::scoped_lock lock{mutex};
    for (int task = 0; task < 40'000; ++task) ASSERT_EQ(starpu_task_submit(performing(step)), 0);
  }
  starpu_task_wait_for_all();
  EXPECT_EQ(count, 40'000);
}

TEST_F(StarpuPatience, SubmissionGoesOnBesideATaskThatResubmitsItself) {
  std::atomic<bool> polls = true;
  Action poll = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
    if (polls) starpu_task_submit(performing(poll));
  };
  ASSERT_EQ(starpu_task_submit(performing(poll)), 0);
  Word word = 0;
  starpu_data_handle_t handle = handle_to(word);
  starpu_codelet count{.cpu_funcs = {[](void** buffers, void*) {
                         ++*reinterpret_cast<Word*>(STARPU_VARIABLE_GET_PTR(buffers[0]));
                       }},
                       .nbuffers = 1,
                       .modes = {STARPU_RW}};
  starpu_data_acquire(handle, STARPU_R);
  for (int task = 0; task < 20'000; ++task) ASSERT_EQ(starpu_task_insert(&count, STARPU_RW, handle, 0), 0);
  starpu_data_release(handle);
  polls = false;
  starpu_task_wait_for_all();
  starpu_data_unregister(handle);
  EXPECT_EQ(word, 20'000U);
}

TEST_F(StarpuPatience, AnotherThreadMayReleaseDataHoweverLate) {
  Word word = 0;
  starpu_data_handle_t handle = handle_to(word);
  starpu_data_acquire(handle, STARPU_R);
  const std::jthread late{[&] {
    std::this_thread::sleep_for(std::chrono::seconds{10});
    starpu_data_release(handle);
  }};
  ASSERT_EQ(starpu_task_submit(appending(handle, 4)), 0);
  starpu_task_wait_for_all();
  EXPECT_EQ(word, 4);
}

TEST_F(StarpuPatience, NamesOfTemporaryHandlesAndTasksLeaveNothingBehind) {
  starpu_codelet unnamed{.cpu_funcs = {[](void**, void*) {}}, .nbuffers = 1, .modes = {STARPU_W}};
  const auto heap_after = [&](int first, int count) {
    for (int number = first; number < first + count; ++number) {
      const std::string name = "the temporary of step " + std::to_string(number);
      starpu_data_handle_t handle = nullptr;
      starpu_variable_data_register(&handle, -1, 0, sizeof(Word));
      starpu_data_set_name(handle, name.c_str());
      starpu_task_insert(&unnamed, STARPU_W, handle, STARPU_NAME, name.c_str(), 0);
      starpu_data_unregister(handle);
    }
    return static_cast<double>(mallinfo2().uordblks);
  };
  const double before = heap_after(0, 6000);
  EXPECT_LT((heap_after(6000, 10'000) - before) / 10'000, 30);
}

}  // namespace
}  // namespace orrery::testing

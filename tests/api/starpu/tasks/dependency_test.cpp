#include <chrono>
#include <numeric>
#include <random>
#include <thread>

#include "api/starpu/tasks/codelets.hpp"

namespace orrery::testing {
namespace {

class StarpuDependencies : public StarpuTest {
 protected:
  void SetUp() override {
    StarpuTest::SetUp();
    handle = handle_to(word);
    starpu_data_set_sequential_consistency_flag(handle, 0);
  }

  Word result() {
    starpu_task_wait_for_all();
    starpu_data_unregister(handle);
    return word;
  }

  Word word = 0;
  starpu_data_handle_t handle = nullptr;
};

TEST_F(StarpuDependencies, OrderRandomGraphsOfTagsAndTasksRoundAfterRound) {
  constexpr std::size_t count = 40;
  for (unsigned seed = 1; seed <= 8; ++seed) {
    std::mt19937 random{seed};
    std::vector<std::vector<std::size_t>> inputs(count);
    std::vector<Word> values(count);
    std::vector<Word> expected(count);
    const auto compute = [&](std::vector<Word>& all, std::size_t i) {
      all[i] += i + 1;
      for (const std::size_t input : inputs[i]) all[i] = all[i] * 31 + all[input];
    };
    std::vector<Action> actions(count);
    std::vector<starpu_task*> tasks;
    for (std::size_t i = 0; i < count; ++i) {
      actions[i] = [&, i] { compute(values, i); };
      tasks.push_back(tagged(performing(actions[i]), seed * count + i));
      tasks[i]->destroy = 0;
      for (auto left = i == 0 ? 0 : random() % 4; left != 0; --left) {
        starpu_task* input = tasks[inputs[i].emplace_back(random() % i)];
        random() % 2 == 0 ? starpu_task_declare_deps(tasks[i], 1, input)
                          : starpu_tag_declare_deps(tasks[i]->tag_id, 1, input->tag_id);
      }
    }
    for (int round = 0; round < 3; ++round) {
      for (std::size_t i = 0; i < count; ++i) compute(expected, i);
      std::ranges::shuffle(tasks, random);
      for (starpu_task* task : tasks) ASSERT_EQ(starpu_task_submit(task), 0);
      starpu_task_wait_for_all();
      EXPECT_EQ(values, expected) << "seed " << seed << ", round " << round;
    }
    std::ranges::for_each(tasks, starpu_task_destroy);
  }
}

TEST_F(StarpuDependencies, OnATagLastUntilTheProgramNotifiesIt) {
  starpu_task* task = tagged(appending(handle, 2), 7);
  starpu_tag_declare_deps(7, 1, starpu_tag_t{6});
  ASSERT_EQ(starpu_task_submit(task), 0);
  EXPECT_EQ(starpu_tag_get_task(7), task);
  ASSERT_EQ(starpu_task_submit(tagged(appending(handle, 1), 5)), 0);
  starpu_tag_wait(5);
  starpu_tag_notify_from_apps(6);
  starpu_tag_wait(7);
  EXPECT_EQ(result(), 12);
}

TEST_F(StarpuDependencies, OnARestartedTagNeedANewNotice) {
  starpu_tag_notify_from_apps(1);
  starpu_tag_declare_deps(2, 1, starpu_tag_t{1});
  starpu_tag_restart(1);
  starpu_tag_declare_deps(3, 1, starpu_tag_t{1});
  ASSERT_EQ(starpu_task_submit(tagged(appending(handle, 3), 3)), 0);
  ASSERT_EQ(starpu_task_submit(tagged(appending(handle, 2), 2)), 0);
  starpu_task_wait_for_n_submitted(1);
  starpu_tag_notify_restart_from_apps(1);
  EXPECT_EQ(result(), 23);
}

TEST_F(StarpuDependencies, AreJoinedByASyncTask) {
  std::array<starpu_tag_t, 2> both{1, 2};
  Action last = [&] { EXPECT_EQ(starpu_task_submit(appending(handle, 9)), 0); };
  starpu_create_sync_task(3, 2, both.data(), perform, &last);
  for (const starpu_tag_t tag : both) ASSERT_EQ(starpu_task_submit(tagged(appending(handle, 1), tag)), 0);
  EXPECT_EQ(result(), 119);
}

TEST_F(StarpuDependencies, OfAnEndDelayTheSuccessorsButFreeTheData) {
  starpu_task* first = appending(handle, 1);
  starpu_task* helper = appending(handle, 2);
  starpu_task* successor = appending(handle, 3);
  Action start_helper = [&] { EXPECT_EQ(starpu_task_submit(helper), 0); };
  first->epilogue_callback_func = perform;
  first->epilogue_callback_arg = &start_helper;
  starpu_task_declare_end_deps(first, 1, tagged(helper, 2));
  starpu_task_end_dep_add(first, 1);
  starpu_task_declare_deps(successor, 1, first);
  starpu_task* found = nullptr;
  EXPECT_EQ(starpu_task_get_task_succs(first, 1, &found), 1);
  EXPECT_EQ(found, successor);
  ASSERT_EQ(starpu_task_submit(successor), 0);
  ASSERT_EQ(starpu_task_submit(first), 0);
  starpu_tag_wait(2);
  EXPECT_FALSE(starpu_task_finished(first));
  EXPECT_EQ(word, 12);
  starpu_task_end_dep_release(first);
  EXPECT_EQ(result(), 123);
}

TEST_F(StarpuDependencies, FollowFromAWorkerOrder) {
  for (const int position : {3, 1, 4, 2}) {
    ASSERT_EQ(starpu_task_insert(&append, STARPU_RW, handle, STARPU_VALUE, &position, sizeof position,
                                 STARPU_EXECUTE_ON_WORKER, 1, STARPU_WORKER_ORDER, position, 0),
              0);
  }
  EXPECT_EQ(result(), 1234);
}

TEST_F(StarpuDependencies, FromDataAreAmongTheSuccessorsOfAReadyTask) {
  starpu_data_set_sequential_consistency_flag(handle, 1);
  const std::array tasks{appending(handle, 1), appending(handle, 2)};
  starpu_pause();
  for (starpu_task* task : tasks) ASSERT_EQ(starpu_task_submit(task), 0);
  starpu_task* found = nullptr;
  EXPECT_EQ(starpu_task_get_task_succs(tasks[0], 1, &found), 1);
  EXPECT_EQ(found, tasks[1]);
  starpu_resume();
  EXPECT_EQ(result(), 12);
}

TEST_F(StarpuDependencies, LetACallbackUseDataThatIsBeingUnregistered) {
  starpu_data_set_sequential_consistency_flag(handle, 1);
  starpu_task* first = appending(handle, 1);
  first->callback_arg = handle;
  first->callback_func = [](void* data) {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});  // For the unregistration to begin.
    starpu_task* second = tagged(appending(static_cast<starpu_data_handle_t>(data), 2), 2);
    second->sequential_consistency = 0;
    EXPECT_EQ(starpu_task_submit(second), 0);
  };
  ASSERT_EQ(starpu_task_submit(first), 0);
  starpu_tag_declare_deps(3, 1, starpu_tag_t{2});
  ASSERT_EQ(starpu_task_submit(tagged(appending(handle, 3), 3)), 0);
  starpu_data_unregister(handle);
  EXPECT_EQ(word, 123);
}

TEST_F(StarpuDependencies, AreLeftOutOnRequest) {
  starpu_data_set_sequential_consistency_flag(handle, 1);
  starpu_tag_declare_deps(2, 1, starpu_tag_t{1});
  ASSERT_EQ(starpu_task_submit(tagged(appending(handle, 2), 2)), 0);
  starpu_tag_declare_deps(1, 1, starpu_tag_t{99});
  ASSERT_EQ(starpu_task_submit_nodeps(tagged(appending(handle, 1), 1)), 0);
  EXPECT_EQ(result(), 12);
}

}  // namespace
}  // namespace orrery::testing

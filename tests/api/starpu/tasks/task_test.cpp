#include <atomic>
#include <random>
#include <thread>

#include "api/starpu/tasks/codelets.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using StarpuTasks = StarpuTest;

TEST_F(StarpuTasks, EqualASequentialRun) {
  const auto mix = [](Word from, Word& to) { to = to * 6364136223846793005U + from + 1; };
  static decltype(mix) shared_mix;
  starpu_codelet codelet{
      .cpu_funcs = {[](void** buffers, void*) { shared_mix(word_in(buffers[0]), word_in(buffers[1])); }},
      .nbuffers = 2,
      .modes = {STARPU_R, STARPU_RW}};
  for (unsigned seed = 1; seed <= 10; ++seed) {
    std::mt19937 random{seed};
    std::array<Word, 6> words{};
    std::array<Word, 6> expected{};
    std::array<starpu_data_handle_t, 6> handles{};
    std::ranges::transform(words, handles.begin(), handle_to);
    for (int step = 0; step < 500; ++step) {
      const auto from = random() % words.size();
      const auto to = random() % words.size();
      mix(expected[from], expected[to]);
      ASSERT_EQ(starpu_task_insert(&codelet, STARPU_R, handles[from], STARPU_RW, handles[to], STARPU_PRIORITY,
                                   static_cast<int>(random() % 3), 0),
                0);
    }
    std::ranges::for_each(handles, starpu_data_unregister);
    EXPECT_EQ(words, expected) << "seed " << seed;
  }
  starpu_task_wait_for_all();
}

TEST_F(StarpuTasks, CallBackInOrderAndKnowTheirTask) {
  std::string order;
  starpu_task* task = nullptr;
  const auto noting = [&](char letter) {
    return Action{[&, letter] { order += starpu_task_get_current() == task ? letter : '?'; }};
  };
  std::array actions{noting('r'), noting('p'), noting('k'), noting('e'), noting('c')};
  task = performing(actions[2]);
  task->prologue_callback_func = task->prologue_callback_pop_func = task->epilogue_callback_func =
      task->callback_func = perform;
  task->prologue_callback_arg = actions.data();
  task->prologue_callback_pop_arg = &actions[1];
  task->epilogue_callback_arg = &actions[3];
  task->callback_arg = &actions[4];
  task->synchronous = 1;
  ASSERT_EQ(starpu_task_submit(task), 0);
  EXPECT_EQ(order, "rpkec");
  EXPECT_EQ(starpu_task_get_current(), nullptr);
}

TEST_F(StarpuTasks, AreWaitedForOneByOneAndSubmittedAgain) {
  int runs = 0;
  Action count = [&] { ++runs; };
  starpu_task* task = performing(count);
  task->destroy = 0;
  EXPECT_EQ(starpu_task_wait(task), -EINVAL);
  task->detach = 0;
  for (int round = 1; round <= 3; ++round) {
    ASSERT_EQ(starpu_task_submit(task), 0);
    ASSERT_EQ(starpu_task_wait(task), 0);
    EXPECT_EQ(runs, round);
    EXPECT_TRUE(starpu_task_finished(task));
    EXPECT_EQ(task->status, STARPU_TASK_FINISHED);
  }
  starpu_task_destroy(task);
}

TEST_F(StarpuTasks, RegenerateOrResubmitThemselvesUntilTheyStop) {
  for (const bool regenerates : {true, false}) {
    int runs = 0;
    Action count = [&] { ++runs; };
    Action decide = [&] {
      starpu_task* own = starpu_task_get_current();
      if (runs == 100) {
        own->regenerate = 0;
        starpu_task_destroy(own);
      } else if (!regenerates) {
        EXPECT_EQ(starpu_task_submit(own), 0);
      }
    };
    starpu_task* task = performing(count);
    task->destroy = 0;
    task->regenerate = regenerates ? 1 : 0;
    task->callback_func = perform;
    task->callback_arg = &decide;
    ASSERT_EQ(starpu_task_submit(task), 0);
    starpu_task_wait_for_all();
    EXPECT_EQ(runs, 100);
  }
}

TEST_F(StarpuTasks, HaveEndedForWhoeverGetsTheirData) {
  Word word = 0;
  starpu_data_handle_t handle = handle_to(word);
  starpu_task* task = appending(handle, 1);
  task->destroy = 0;
  for (int round = 0; round < 15; ++round) {
    ASSERT_EQ(starpu_task_submit(task), 0);
    starpu_data_acquire(handle, STARPU_R);
    starpu_data_release(handle);
  }
  starpu_task_destroy(task);
  EXPECT_EQ(word, 111'111'111'111'111);
}

TEST_F(StarpuTasks, InAChainLeaveNoMomentWithNoneReady) {
  Word word = 0;
  starpu_data_handle_t handle = handle_to(word);
  for (int i = 0; i < 15; ++i) ASSERT_EQ(starpu_task_submit(appending(handle, 1)), 0);
  starpu_task_wait_for_no_ready();
  EXPECT_EQ(word, 111'111'111'111'111);
}

TEST_F(StarpuTasks, WithNoKernelNeedNeitherAWorkerNorADeepStack) {
  constexpr starpu_tag_t last = 30'000;
  starpu_pause();
  for (starpu_tag_t before = 0; before < last; ++before)
    starpu_create_sync_task(before + 1, 1, &before, nullptr, nullptr);
  starpu_tag_notify_from_apps(0);
  starpu_tag_wait(last);
  EXPECT_EQ(starpu_task_nsubmitted(), 0);
}

TEST_F(StarpuTasks, WithNoWorkerAreRefusedAndStayTheProgramsOwn) {
  starpu_codelet on_gpus{.cuda_funcs = {[](void**, void*) {}}};
  starpu_codelet choosy{.can_execute = [](unsigned, starpu_task*, unsigned) { return 0; },
                        .cpu_funcs = {[](void**, void*) {}}};
  EXPECT_EQ(starpu_task_insert(&on_gpus, 0), -ENODEV);
  EXPECT_EQ(starpu_task_insert(&choosy, 0), -ENODEV);
  starpu_codelet bare{};
  EXPECT_EQ(starpu_task_insert(&bare, 0), -ENODEV);
  EXPECT_EQ(starpu_task_nsubmitted(), 0);
}

TEST_F(StarpuTasks, RunTheFirstImplementationThatIsAllowed) {
  starpu_codelet codelet{
      .can_execute = [](unsigned, starpu_task*, unsigned variant) { return variant == 1 ? 1 : 0; },
      .cpu_funcs = {[](void**, void* ran) { *static_cast<int*>(ran) = 10; },
                    [](void**, void* ran) { *static_cast<int*>(ran) = 11; }}};
  int ran = 0;
  ASSERT_EQ(
      starpu_task_insert(&codelet, STARPU_CL_ARGS_NFREE, &ran, sizeof ran, STARPU_TASK_SYNCHRONOUS, 1, 0), 0);
  EXPECT_EQ(ran, 11);
}

TEST_F(StarpuTasks, WithNoKernelKeepTheirPlaceInTheOrder) {
  Word word = 0;
  Word seen = 0;
  starpu_data_handle_t handle = handle_to(word);
  Action look = [&] { seen = word; };
  starpu_task* sync = starpu_task_create_sync(handle, STARPU_R);
  sync->epilogue_callback_func = perform;
  sync->epilogue_callback_arg = &look;
  for (starpu_task* task : {appending(handle, 1), sync, appending(handle, 2)})
    ASSERT_EQ(starpu_task_submit(task), 0);
  starpu_data_unregister(handle);
  EXPECT_EQ(seen, 1);
  EXPECT_EQ(word, 12);
}

TEST_F(StarpuTasks, WaitInAPauseAndAreFinishedByTheShutdown) {
  std::atomic<int> runs = 0;
  Action count = [&] { ++runs; };
  starpu_pause();
  for (int i = 0; i < 20; ++i) ASSERT_EQ(starpu_task_submit(performing(count)), 0);
  EXPECT_EQ(starpu_task_nsubmitted(), 20);
  EXPECT_EQ(starpu_task_nready(), 20);
  EXPECT_EQ(runs, 0);
  starpu_resume();
  starpu_shutdown();
  EXPECT_EQ(runs, 20);
}

TEST_F(StarpuTasks, StayWithinTheProgramsLimit) {
  Action nothing = [] { std::this_thread::yield(); };
  starpu_set_limit_max_submitted_tasks(5);
  starpu_set_limit_min_submitted_tasks(2);
  for (int i = 0; i < 300; ++i) {
    ASSERT_EQ(starpu_task_submit(performing(nothing)), 0);
    ASSERT_LE(starpu_task_nsubmitted(), 6);
  }
  starpu_set_limit_max_submitted_tasks(-1);
  starpu_task_wait_for_all();
}

TEST_F(StarpuTasks, RunOnceOnEachWorker) {
  std::array<int, 3> visits{};
  Action visit = [&] { ++visits.at(starpu_worker_get_id()); };
  starpu_execute_on_each_worker(perform, &visit, STARPU_CPU);
  starpu_execute_on_each_worker(perform, &visit, STARPU_CUDA);
  unsigned last = 2;
  starpu_execute_on_specific_workers(perform, &visit, 1, &last, "again");
  EXPECT_THAT(visits, ElementsAre(1, 1, 2));
}

TEST_F(StarpuTasks, AreKeptInListsAndBundles) {
  std::array<starpu_task, 3> tasks{};
  starpu_task_list list{};
  starpu_task_bundle_t bundle = nullptr;
  starpu_task_bundle_create(&bundle);
  for (starpu_task& task : tasks) {
    starpu_task_init(&task);
    starpu_task_list_push_back(&list, &task);
  }
  starpu_task_list_erase(&list, &tasks[1]);
  EXPECT_FALSE(starpu_task_list_ismember(&list, &tasks[1]));
  starpu_task_list_push_front(&list, &tasks[1]);
  EXPECT_EQ(starpu_task_list_pop_back(&list), &tasks[2]);
  EXPECT_EQ(starpu_task_list_pop_front(&list), &tasks[1]);
  EXPECT_EQ(starpu_task_list_pop_front(&list), tasks.data());
  EXPECT_TRUE(starpu_task_list_empty(&list));

  EXPECT_EQ(starpu_task_bundle_insert(bundle, tasks.data()), 0);
  starpu_task_bundle_close(bundle);
  EXPECT_EQ(starpu_task_bundle_insert(bundle, &tasks[1]), -EPERM);
  EXPECT_EQ(starpu_task_bundle_remove(bundle, &tasks[1]), -ENOENT);
  starpu_task* copy = starpu_task_dup(tasks.data());
  EXPECT_EQ(copy->bundle, nullptr);
  starpu_task_destroy(copy);
  EXPECT_EQ(starpu_task_bundle_remove(bundle, tasks.data()), 0);
}

}  // namespace
}  // namespace orrery::testing

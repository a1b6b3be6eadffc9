#include <array>
#include <atomic>
#include <cerrno>
#include <climits>

#include "log.hpp"

namespace orrery::testing {
namespace {

using namespace ::testing;
using StarpuContexts = StarpuTest;

unsigned eager_context(std::vector<int> workers) {
  return make_context(std::move(workers), STARPU_SCHED_CTX_POLICY_NAME, "eager");
}

TEST_F(StarpuContexts, KeepTasksOnTheirWorkersUnderEveryPolicy) {
  Log log;
  for (starpu_sched_policy** policy = starpu_sched_get_predefined_policies(); *policy != nullptr; ++policy) {
    const unsigned context = make_context({2, 1}, STARPU_SCHED_CTX_POLICY_STRUCT, *policy);
    EXPECT_EQ(context, 1);
    EXPECT_EQ(starpu_sched_ctx_get_sched_policy(context), *policy);
    log.submit(40, context);
    EXPECT_THAT(log.take_workers(), AllOf(SizeIs(40), Each(Gt(0))));
    starpu_sched_ctx_delete(context);
  }
}

TEST_F(StarpuContexts, TakeTheTasksOfAThreadThatChoseThem) {
  Log log;
  unsigned context = eager_context({1});
  EXPECT_EQ(starpu_sched_ctx_get_context(), STARPU_NMAX_SCHED_CTXS);
  starpu_sched_ctx_set_context(&context);
  EXPECT_EQ(starpu_sched_ctx_get_context(), context);
  log.submit(20);
  EXPECT_THAT(log.take_workers(), AllOf(SizeIs(20), Each(1)));

  starpu_sched_ctx_delete(context);
  ASSERT_EQ(eager_context({}), context);
  EXPECT_EQ(starpu_sched_ctx_get_context(), STARPU_NMAX_SCHED_CTXS);
}

TEST_F(StarpuContexts, HoldTasksUntilTheyHaveAWorker) {
  Log log;
  const unsigned context = make_context({}, STARPU_SCHED_CTX_POLICY_NAME, "prio");
  for (const int priority : {1, 3, 2}) ASSERT_EQ(starpu_task_submit(log.task(context, priority)), 0);
  int worker = 2;
  starpu_sched_ctx_add_workers(&worker, 1, context);
  EXPECT_THAT(log.take(&Log::Entry::priority), ElementsAre(3, 2, 1));
}

TEST_F(StarpuContexts, LetTheInitialOneLoseWorkers) {
  Log log;
  std::array leaving{0, 2};
  starpu_sched_ctx_remove_workers(leaving.data(), leaving.size(), 0);
  EXPECT_THAT(workers_in(0), ElementsAre(1));
  log.submit(20);
  EXPECT_THAT(log.take_workers(), AllOf(SizeIs(20), Each(1)));
}

TEST_F(StarpuContexts, PassTheirWorkersOnAfterTheLastTask) {
  const unsigned first = eager_context({0});
  const unsigned heir = eager_context({});
  std::atomic<int> closings{0};
  starpu_sched_ctx_set_inheritor(first, heir);
  starpu_sched_ctx_register_close_callback(
      first, [](unsigned, void* count) { ++*static_cast<std::atomic<int>*>(count); }, &closings);

  Log log;
  ASSERT_EQ(starpu_task_submit(log.task(heir, 2)), 0);
  for (int i = 0; i < 2; ++i) ASSERT_EQ(starpu_task_submit(log.task(first, 1)), 0);
  starpu_sched_ctx_finished_submit(first);
  EXPECT_THAT(log.take(&Log::Entry::priority), ElementsAre(1, 1, 2));
  EXPECT_EQ(closings, 1);

  const unsigned second = eager_context({2});
  starpu_sched_ctx_set_inheritor(second, heir);
  starpu_sched_ctx_delete(second);
  EXPECT_THAT(workers_in(heir), ElementsAre(0, 2));
}

TEST_F(StarpuContexts, AreAwaitedOneByOne) {
  Log held;
  Log log;
  std::atomic<int> ran{0};
  log.inside = [&] { ++ran; };
  const unsigned empty = eager_context({});
  held.submit(1, empty);
  for (const unsigned context : {eager_context({0, 1}), 0U}) {
    log.submit(10, context);
    EXPECT_EQ(starpu_task_wait_for_all_in_ctx(context), 0);
    EXPECT_EQ(ran.exchange(0), 10);
  }
  int worker = 0;
  starpu_sched_ctx_add_workers(&worker, 1, empty);
  EXPECT_THAT(held.take_workers(), ElementsAre(0));
}

TEST_F(StarpuContexts, AnswerQuestions) {
  int data = 0;
  const unsigned a = make_context({0, 1}, STARPU_SCHED_CTX_POLICY_NAME, "", STARPU_SCHED_CTX_USER_DATA, &data,
                                  STARPU_SCHED_CTX_POLICY_MIN_PRIO, -4, STARPU_SCHED_CTX_POLICY_MAX_PRIO, 9);
  const unsigned b = starpu_sched_ctx_create_inside_interval("eager", "rest", 2, 3, 0, 0, 1);
  EXPECT_THAT(workers_in(b), ElementsAre(2, 0));
  EXPECT_EQ(starpu_sched_ctx_get_nshared_workers(a, b), 1);
  EXPECT_EQ(starpu_sched_ctx_contains_worker(2, a), 0);
  EXPECT_EQ(starpu_sched_ctx_get_user_data(a), &data);
  EXPECT_EQ(starpu_sched_ctx_get_min_priority(a), -4);
  EXPECT_EQ(starpu_sched_ctx_get_max_priority(a), 9);
  EXPECT_EQ(STARPU_MAX_PRIO, INT_MAX);
  EXPECT_STREQ(starpu_sched_ctx_get_sched_policy(a)->policy_name, "lws");

  unsigned* ids = nullptr;
  const unsigned count = starpu_worker_get_sched_ctx_list(1, &ids);
  EXPECT_THAT(std::vector(ids, ids + count), ElementsAre(0, a));
  std::free(ids);
}

TEST_F(StarpuContexts, GiveConsecutiveSharesOfOneWorker) {
  make_context({1}, STARPU_SCHED_CTX_CUDA_NSMS, 6);
  Log log;
  std::array<int, 2> share{};
  log.inside = [&] { starpu_sched_ctx_get_sms_interval(1, share.data(), &share[1]); };
  log.submit(1, make_context({1}, STARPU_SCHED_CTX_CUDA_NSMS, 7));
  log.take();
  EXPECT_THAT(share, ElementsAre(6, 13));
}

TEST_F(StarpuContexts, RefuseWhatMakesNoSense) {
  Log log;
  log.codelet.can_execute = [](unsigned worker, starpu_task*, unsigned) { return worker == 0 ? 1 : 0; };
  starpu_task* task = log.task(eager_context({1, 2}));
  task->destroy = 0;
  EXPECT_EQ(starpu_task_submit(task), -ENODEV);
  starpu_task_destroy(task);

  EXPECT_MISUSE(starpu_sched_ctx_delete(5), "no scheduling context 5");
  EXPECT_MISUSE(eager_context({3}), "no worker 3");
  EXPECT_MISUSE(make_context({0}, STARPU_SCHED_CTX_POLICY_NAME, "best"), "no policy \"best\"");
}

}  // namespace
}  // namespace orrery::testing

// The program's own policies, and heteroprio's buckets.

#include <starpu_heteroprio.h>

#include <atomic>
#include <string>

#include "log.hpp"

namespace orrery::testing {
namespace {

using namespace ::testing;
using StarpuPolicies = StarpuUnstartedTest;

/// Gives the newest task first, and nothing until it is told to schedule.
struct Stack {
  static Stack& of(unsigned context) {
    return *static_cast<Stack*>(starpu_sched_ctx_get_policy_data(context));
  }

  static inline std::vector<std::string> events;
  std::vector<starpu_task*> tasks;
  std::atomic<bool> is_open{false};
  std::atomic<int> submitted{0};
  std::atomic<int> started{0};
  std::atomic<int> ended{0};
};

constinit starpu_sched_policy stack{
    .init_sched =
        [](unsigned context) {
          Stack::events = {"init"};
          starpu_sched_ctx_set_policy_data(context, new Stack);
          starpu_sched_set_max_priority(7);
        },
    .deinit_sched =
        [](unsigned context) {
          Stack::events.emplace_back("deinit");
          delete &Stack::of(context);
        },
    .push_task =
        [](starpu_task* task) {
          Stack::of(task->sched_ctx).tasks.push_back(task);
          return starpu_push_task_end(task);
        },
    .pop_task = [](unsigned context) -> starpu_task* {
      Stack& own = Stack::of(context);
      EXPECT_EQ(starpu_worker_get_relax_state(), 0);
      if (own.tasks.empty() || !own.is_open) return nullptr;
      starpu_task* task = own.tasks.back();
      own.tasks.pop_back();
      return task;
    },
    .submit_hook = [](starpu_task* task) { ++Stack::of(task->sched_ctx).submitted; },
    .pre_exec_hook = [](starpu_task*, unsigned context) { ++Stack::of(context).started; },
    .post_exec_hook = [](starpu_task*, unsigned context) { ++Stack::of(context).ended; },
    .do_schedule = [](unsigned context) { Stack::of(context).is_open = true; },
    .add_workers = [](unsigned, int*,
                      unsigned count) { Stack::events.push_back("add " + std::to_string(count)); },
    .remove_workers = [](unsigned, int*,
                         unsigned count) { Stack::events.push_back("remove " + std::to_string(count)); },
    .policy_name = "stack"};

/// A task's priority is its worker.
constinit starpu_sched_policy by_priority{
    .push_task = [](starpu_task* task) { return starpu_push_local_task(task->priority, task, 0); },
    .policy_name = "by priority"};

TEST_F(StarpuPolicies, OfTheProgramMayAlsoBeNamed) {
  conf.sched_policy = &stack;
  conf.sched_policy_name = "stack";
  Stack::events.clear();
  ASSERT_EQ(starpu_init(&conf), 0);
  EXPECT_THAT(Stack::events, Contains("init"));
}

TEST_F(StarpuPolicies, OfTheProgramDecideTheOrder) {
  conf.ncpus = 1;
  conf.sched_policy = &stack;
  ASSERT_EQ(starpu_init(&conf), 0);
  EXPECT_EQ(starpu_sched_get_sched_policy(), &stack);
  EXPECT_EQ(STARPU_MIN_PRIO, 0);
  EXPECT_EQ(STARPU_MAX_PRIO, 7);

  Log log;
  for (const int label : {2, 1, 3}) ASSERT_EQ(starpu_task_submit(log.task(0, label)), 0);
  EXPECT_THAT(log.take(&Log::Entry::priority), ElementsAre(3, 1, 2));
  const Stack& own = Stack::of(0);
  EXPECT_THAT((std::vector<int>{own.submitted, own.started, own.ended}), Each(3));
  starpu_shutdown();
  EXPECT_THAT(Stack::events, ElementsAre("init", "add 1", "remove 1", "deinit"));
}

TEST_F(StarpuPolicies, OfTheProgramFollowTheirContextsWorkers) {
  ASSERT_EQ(starpu_init(&conf), 0);
  const unsigned context = make_context({0, 1, 2}, STARPU_SCHED_CTX_POLICY_STRUCT, &stack);
  int leaving = 1;
  starpu_sched_ctx_remove_workers(&leaving, 1, context);

  // It gives tasks to whoever asks, and only one of those that are left can run them.
  Log log;
  log.codelet.can_execute = [](unsigned worker, starpu_task*, unsigned) { return worker != 0 ? 1 : 0; };
  log.submit(50, context);
  EXPECT_THAT(log.take_workers(), AllOf(SizeIs(50), Each(2)));
  starpu_sched_ctx_delete(context);
  EXPECT_THAT(Stack::events, ElementsAre("init", "add 3", "remove 1", "remove 2", "deinit"));
}

TEST_F(StarpuPolicies, OfTheProgramMayFillLocalQueues) {
  conf.sched_policy = &by_priority;
  ASSERT_EQ(starpu_init(&conf), 0);
  Log log;
  for (int i = 0; i < 60; ++i) ASSERT_EQ(starpu_task_submit(log.task(0, i % 3)), 0);
  const auto entries = log.take();
  EXPECT_THAT(entries, SizeIs(60));
  for (const Log::Entry& entry : entries) EXPECT_EQ(entry.worker, entry.priority);
}

TEST_F(StarpuPolicies, GiveWayToANamedOne) {
  conf.sched_policy = &stack;
  set_variable("STARPU_SCHED", "modular-heft");
  ASSERT_EQ(starpu_init(&conf), 0);
  EXPECT_STREQ(starpu_sched_get_sched_policy()->policy_name, "dmda");
}

TEST_F(StarpuPolicies, HeteroprioTakesBucketsInTheOrderGiven) {
  conf.ncpus = 1;
  conf.sched_policy_name = "heteroprio";
  conf.sched_policy_init = [](unsigned context) {
    starpu_heteroprio_set_nb_prios(context, STARPU_CPU_WORKER, 3);
    unsigned rank = 0;
    for (const unsigned bucket : {1, 2, 0})
      starpu_heteroprio_set_mapping(context, STARPU_CPU_WORKER, rank++, bucket);
    starpu_heteroprio_set_faster_arch(context, STARPU_CUDA_WORKER, 2);
    starpu_heteroprio_set_arch_slow_factor(context, STARPU_CPU_WORKER, 2, 10);
  };
  ASSERT_EQ(starpu_init(&conf), 0);

  Log log;
  starpu_pause();
  for (const int bucket : {5, 0, 2, 1, 0, 1}) ASSERT_EQ(starpu_task_submit(log.task(0, bucket)), 0);
  starpu_resume();
  EXPECT_THAT(log.take(&Log::Entry::priority), ElementsAre(1, 1, 2, 0, 0, 5));
  EXPECT_MISUSE(starpu_heteroprio_set_faster_arch(0, STARPU_CPU_WORKER, 100), "100 buckets");
}

}  // namespace
}  // namespace orrery::testing

// Tasks that span cores: combined workers, contexts with no policy, and parallel workers.

#include <starpu_parallel_worker.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>

#include "log.hpp"

namespace orrery::testing {
namespace {

using namespace ::testing;
using StarpuParallel = StarpuTest;
using StarpuWidths = StarpuUnstartedTest;

auto ran_on(int worker, int rank, int size) { return FieldsAre(worker, _, rank, size); }

void submit_possibly_parallel(Log& log, int count) {
  for (int i = 0; i < count; ++i) {
    starpu_task* task = log.task();
    task->possibly_parallel = 1;
    ASSERT_EQ(starpu_task_submit(task), 0);
  }
}

TEST_F(StarpuWidths, AreAllCoresOrTheCodeletsLimitUnderAParallelPolicy) {
  conf.sched_policy_name = "peager";
  conf.single_combined_worker = 1;
  ASSERT_EQ(starpu_init(&conf), 0);
  EXPECT_EQ(starpu_combined_worker_get_count(), 1);

  Log log;
  log.codelet.type = STARPU_SPMD;
  log.codelet.max_parallelism = INT_MAX;
  log.submit(1);
  EXPECT_THAT(log.take(&Log::Entry::rank), UnorderedElementsAre(0, 1, 2));
  log.codelet.type = STARPU_FORKJOIN;
  log.codelet.max_parallelism = 2;
  log.submit(1);
  EXPECT_THAT(log.take(&Log::Entry::size), ElementsAre(2));
}

TEST_F(StarpuParallel, TasksRunOnTheCombinedWorkerThatTheyName) {
  std::array members{2, 1};
  const int combined = starpu_combined_worker_assign_workerid(2, members.data());
  ASSERT_EQ(combined, 3);
  members = {0, 3};
  EXPECT_EQ(starpu_combined_worker_assign_workerid(2, members.data()), -EINVAL);

  Log log;
  log.codelet.type = STARPU_SPMD;
  log.codelet.max_parallelism = INT_MAX;
  log.inside = [&] { EXPECT_EQ(starpu_combined_worker_get_id(), combined); };
  starpu_task* task = log.task();
  task->execute_on_a_specific_worker = 1;
  task->workerid = combined;
  ASSERT_EQ(starpu_task_submit(task), 0);
  EXPECT_THAT(log.take(), UnorderedElementsAre(ran_on(1, 0, 2), ran_on(2, 1, 2)));
}

TEST_F(StarpuParallel, AContextWithNoPolicyIsOneTeam) {
  Log log;
  log.submit(2, make_context({2, 0}));
  EXPECT_THAT(log.take(), ElementsAre(ran_on(2, 0, 2), ran_on(2, 0, 2)));
  log.submit(1, make_context({1, 0}, STARPU_SCHED_CTX_AWAKE_WORKERS));
  EXPECT_THAT(log.take(), UnorderedElementsAre(ran_on(1, 0, 2), ran_on(0, 1, 2)));
}

TEST_F(StarpuParallel, NestedContextsRunTheParallelTasksOfTheOuterOne) {
  unsigned outer = make_context({1, 2}, STARPU_SCHED_CTX_POLICY_NAME, "eager");
  const unsigned inner = make_context({1, 2}, STARPU_SCHED_CTX_NESTED, outer);
  starpu_sched_ctx_set_context(&outer);
  EXPECT_EQ(starpu_sched_ctx_worker_is_master_for_child_ctx(1, outer), inner);
  EXPECT_EQ(starpu_sched_ctx_master_get_context(2), STARPU_NMAX_SCHED_CTXS);

  Log log;
  log.submit(1);
  EXPECT_THAT(log.take(), ElementsAre(ran_on(1, 0, 1)));
  log.inside = [&] { EXPECT_EQ(starpu_sched_ctx_get_ctx_for_task(starpu_task_get_current()), inner); };
  submit_possibly_parallel(log, 10);
  EXPECT_THAT(log.take(), AllOf(SizeIs(10), Each(ran_on(1, 0, 2))));

  log.inside = nullptr;
  starpu_sched_ctx_delete(inner);
  submit_possibly_parallel(log, 1);
  EXPECT_THAT(log.take(&Log::Entry::size), ElementsAre(1));
}

TEST_F(StarpuParallel, CodeHasItsContextsCoresToItself) {
  Log log;
  const auto code = [](void* argument) -> void* {
    static_cast<Log*>(argument)->submit(30);
    starpu_task_wait_for_all_in_ctx(0);
    return argument;
  };
  EXPECT_EQ(starpu_sched_ctx_exec_parallel_code(code, &log, make_context({0, 2})), &log);
  EXPECT_THAT(log.take_workers(), AllOf(SizeIs(30), Each(1)));
}

TEST_F(StarpuParallel, WorkersDivideTheMachineAndArePreparedOnce) {
  std::atomic<int> preparations{0};
  void (*prepare)(void*) = [](void* count) { ++*static_cast<std::atomic<int>*>(count); };
  starpu_parallel_worker_config* teams = starpu_parallel_worker_init(
      HWLOC_OBJ_MACHINE, STARPU_PARALLEL_WORKER_NB, 2, STARPU_PARALLEL_WORKER_CREATE_FUNC, prepare,
      STARPU_PARALLEL_WORKER_CREATE_FUNC_ARG, &preparations, 0);
  EXPECT_THAT(workers_in(starpu_sched_ctx_master_get_context(0)), ElementsAre(0, 1));
  EXPECT_THAT(workers_in(starpu_sched_ctx_master_get_context(2)), ElementsAre(2));

  Log log;
  submit_possibly_parallel(log, 20);
  const auto entries = log.take();
  EXPECT_THAT(entries, AllOf(SizeIs(20), Each(AnyOf(ran_on(0, 0, 2), ran_on(2, 0, 1)))));
  const auto by_first = std::ranges::count(entries, 0, &Log::Entry::worker);
  EXPECT_EQ(preparations, by_first == 0 || by_first == 20 ? 1 : 2);

  EXPECT_EQ(starpu_parallel_worker_shutdown(teams), 0);
  EXPECT_EQ(starpu_sched_ctx_get_context(), STARPU_NMAX_SCHED_CTXS);
  EXPECT_EQ(starpu_worker_is_slave_somewhere(1), 0);
}

TEST_F(StarpuParallel, ClustersGiveOpenMpTheirCores) {
#ifdef _OPENMP
  struct starpu_cluster_machine* clusters = starpu_cluster_machine(HWLOC_OBJ_MACHINE, 0);
  Log log;
  std::atomic<int> threads{0};
  log.inside = [&] {
#pragma omp parallel
    ++threads;
  };
  submit_possibly_parallel(log, 2);
  EXPECT_EQ(starpu_uncluster_machine(clusters), 0);
  EXPECT_EQ(threads, 6);
#else
  GTEST_SKIP() << "built without OpenMP";
#endif
}

}  // namespace
}  // namespace orrery::testing

#include <array>
#include <fstream>

#include "helpers.hpp"

namespace orrery::testing {
namespace {

constexpr double nap = 2000;

class StarpuProfiling : public StarpuTest {
 protected:
  /// The caller destroys it.
  starpu_task* run_on(unsigned worker) {
    starpu_task* task = starpu_task_create();
    task->cl = &codelet;
    task->destroy = 0;
    task->execute_on_a_specific_worker = 1;
    task->workerid = worker;
    task->flops = 1e6;
    task->callback_func = [](void*) { starpu_usleep(nap / 2); };
    EXPECT_EQ(starpu_task_submit(task), 0);
    starpu_task_wait_for_all();
    return task;
  }

  starpu_codelet codelet{.cpu_funcs = {[](void**, void*) { starpu_usleep(nap); }}};
};

TEST_F(StarpuProfiling, ATaskHasItsTimesOnlyWhileProfilingIsOn) {
  starpu_task* unprofiled = run_on(0);
  EXPECT_EQ(unprofiled->profiling_info, nullptr);
  starpu_task_destroy(unprofiled);

  EXPECT_EQ(starpu_profiling_status_set(STARPU_PROFILING_ENABLE), STARPU_PROFILING_DISABLE);
  const double before = starpu_timing_now();
  starpu_task* task = run_on(1);
  starpu_profiling_task_info& info = *task->profiling_info;
  EXPECT_EQ(info.workerid, 1);
  EXPECT_GE(starpu_timing_timespec_to_us(&info.submit_time), before);
  EXPECT_GE(starpu_timing_timespec_delay_us(&info.submit_time, &info.start_time), 0);
  EXPECT_GE(starpu_timing_timespec_delay_us(&info.start_time, &info.end_time), nap);
  EXPECT_GE(starpu_timing_timespec_delay_us(&info.end_time, &info.callback_end_time), nap / 2);
  EXPECT_LE(starpu_timing_timespec_to_us(&info.callback_end_time), starpu_timing_now());
  starpu_task_destroy(task);
}

TEST_F(StarpuProfiling, ReadingAWorkerResetsIt) {
  starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
  for (const unsigned worker : {2, 2, 0}) starpu_task_destroy(run_on(worker));
  starpu_profiling_worker_info info{};
  ASSERT_EQ(starpu_profiling_worker_get_info(2, &info), 0);
  EXPECT_EQ(info.executed_tasks, 2);
  EXPECT_EQ(info.flops, 2e6);
  EXPECT_GE(starpu_timing_timespec_to_us(&info.executing_time), 2 * nap);
  starpu_timespec_accumulate(&info.sleeping_time, &info.executing_time);
  starpu_timespec_accumulate(&info.sleeping_time, &info.callback_time);
  EXPECT_TRUE(starpu_timespec_cmp(&info.sleeping_time, &info.total_time, ==));

  ASSERT_EQ(starpu_profiling_worker_get_info(2, &info), 0);
  EXPECT_EQ(info.executed_tasks, 0);
  EXPECT_EQ(starpu_timing_timespec_to_us(&info.executing_time), 0);
  EXPECT_EQ(starpu_profiling_worker_get_info(3, &info), -EINVAL);
  EXPECT_EQ(codelet.per_worker_stats[2], 2U);
  EXPECT_EQ(codelet.per_worker_stats[1], 0U);
}

TEST_F(StarpuProfiling, ShutdownWritesTheSummaryThatTheVariablesAskFor) {
  set_variable("STARPU_WORKER_STATS", "1");
  set_variable("STARPU_WORKER_STATS_FILE", home.path() / "workers");
  starpu_task_destroy(run_on(0));
  starpu_shutdown();
  std::string line;
  std::getline(std::ifstream{home.path() / "workers"}, line);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, ": 1 tasks in ", line);
}

#ifdef STARPU_USE_OPENCL
using StarpuBuses = StarpuUnstartedTest;

TEST_F(StarpuBuses, EachDirectionCountsItsOwnCopies) {
  conf.nopencl = 1;
  set_variable("STARPU_OPENCL_ON_CPUS", "1");
  ASSERT_EQ(starpu_init(&conf), 0);
  if (starpu_opencl_worker_get_count() == 0) GTEST_SKIP() << "no OpenCL device";
  std::array<char, 4096> bytes{};
  starpu_codelet codelet{.opencl_funcs = {nothing}, .nbuffers = 1, .modes = {STARPU_R}};
  starpu_data_handle_t handle = nullptr;
  starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<uintptr_t>(bytes.data()),
                              bytes.size(), 1);
  EXPECT_GT(starpu_data_expected_transfer_time(handle, 1, STARPU_R), starpu_transfer_latency(0, 1));
  EXPECT_EQ(starpu_data_expected_transfer_time(handle, 1, STARPU_W), 0);
  EXPECT_NEAR(starpu_transfer_predict(0, 1, 1000000),
              starpu_transfer_latency(0, 1) + 1e6 / starpu_transfer_bandwidth(0, 1), 1e-6);
  ASSERT_EQ(starpu_task_insert(&codelet, STARPU_R, handle, 0), 0);
  starpu_task_wait_for_all();
  EXPECT_EQ(starpu_data_expected_transfer_time(handle, 1, STARPU_R), 0);
  starpu_data_unregister(handle);

  ASSERT_EQ(starpu_bus_get_count(), 2);
  for (int bus = 0; bus < 2; ++bus) {
    EXPECT_EQ(starpu_bus_get_id(starpu_bus_get_src(bus), starpu_bus_get_dst(bus)), bus);
    starpu_profiling_bus_info info{};
    ASSERT_EQ(starpu_bus_get_profiling_info(bus, &info), 0);
    EXPECT_EQ(info.transfer_count, starpu_bus_get_src(bus) == STARPU_MAIN_RAM ? 1 : 0);
    EXPECT_EQ(info.transferred_bytes, info.transfer_count * 4096);
  }
}
#endif

}  // namespace
}  // namespace orrery::testing

#include <sched.h>

#include <filesystem>

#include "api/starpu/tasks/codelets.hpp"

namespace orrery::testing {
namespace {

using StarpuSettings = StarpuUnstartedTest;

TEST_F(StarpuSettings, OrrerysVariablesWinOverStarpusAndThoseOverTheConfiguration) {
  const auto workers = [&] {
    EXPECT_EQ(starpu_init(&conf), 0);
    const unsigned count = starpu_cpu_worker_get_count();
    starpu_shutdown();
    return count;
  };
  EXPECT_EQ(workers(), 3);
  set_variable("STARPU_NCPU", "2");
  EXPECT_EQ(workers(), 2);
  conf.precedence_over_environment_variables = 1;
  EXPECT_EQ(workers(), 3);
  set_variable("ORRERY_CPUS", "1");
  EXPECT_EQ(workers(), 1);
}

TEST_F(StarpuSettings, NoWorkerAndABadConfigurationHaveTheirCodes) {
  starpu_conf unprepared{};
  EXPECT_EQ(starpu_init(&unprepared), -EINVAL);
  starpu_conf_noworker(&conf);
  EXPECT_EQ(starpu_init(&conf), -ENODEV);
  EXPECT_FALSE(starpu_is_initialized());
}

TEST_F(StarpuSettings, MoreDevicesThanThereAreGivesThoseThatThereAre) {
  conf.ncuda = conf.nopencl = 100;
  ASSERT_EQ(starpu_init(&conf), 0);
  EXPECT_LT(starpu_worker_get_count(), 100);
}

TEST_F(StarpuSettings, TheLastOfNestedShutdownsEndsIt) {
  ASSERT_EQ(starpu_init(&conf), 0);
  ASSERT_EQ(starpu_init(nullptr), 0);
  starpu_shutdown();
  EXPECT_EQ(starpu_cpu_worker_get_count(), 3);
  starpu_shutdown();
  EXPECT_FALSE(starpu_is_initialized());
}

TEST_F(StarpuSettings, ModelsGoToAFolderOfTheirOwnInStarpusHome) {
  conf.calibrate = 2;
  ASSERT_EQ(starpu_init(&conf), 0);
  Action nothing = [] {};
  for (int i = 0; i < 20; ++i) ASSERT_EQ(starpu_task_submit(performing(nothing)), 0);
  starpu_shutdown();
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator{home.path()})
    names.push_back(entry.path().filename());
  EXPECT_THAT(names, ::testing::ElementsAre(".orrery"));
}

TEST_F(StarpuSettings, WorkersRunOnTheListedHardwareThreadsInTurn) {
  const auto places = [&] {
    EXPECT_EQ(starpu_init(&conf), 0);
    std::vector<int> ids(3);
    const auto note = [](void* found) {
      const int worker = starpu_worker_get_id();
      EXPECT_EQ(sched_getcpu(), starpu_cpu_os_index(starpu_worker_get_bindid(worker)));
      static_cast<int*>(found)[worker] = starpu_worker_get_bindid(worker);
    };
    starpu_execute_on_each_worker(note, ids.data(), STARPU_CPU);
    starpu_shutdown();
    return ids;
  };
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  if (CPU_COUNT(&mask) < 2) GTEST_SKIP() << "it needs two hardware threads";
  set_variable("STARPU_WORKERS_CPUID", " 1, 0 ");
  EXPECT_THAT(places(), ::testing::ElementsAre(1, 0, 1));
  set_variable("STARPU_WORKERS_CPUID", "0-1");
  EXPECT_THAT(places(), ::testing::ElementsAre(0, 1, 0));
  conf.use_explicit_workers_bindid = 1;
  conf.workers_bindid[2] = 1;
  EXPECT_THAT(places(), ::testing::ElementsAre(0, 0, 1));
  set_variable("STARPU_WORKERS_CUDAID", "first");
  EXPECT_MISUSE(starpu_init(&conf), "STARPU_WORKERS_CUDAID=.first. is not a list");
}

}  // namespace
}  // namespace orrery::testing

#include <sched.h>

#include <array>
#include <cerrno>
#include <thread>

#include "log.hpp"

namespace orrery::testing {
namespace {

using namespace ::testing;
using StarpuWorkers = StarpuTest;
using StarpuDrivers = StarpuUnstartedTest;

TEST_F(StarpuWorkers, AreCountedByKind) {
  EXPECT_EQ(starpu_worker_get_count(), 3);
  EXPECT_EQ(starpu_cpu_worker_get_count(), 3);
  EXPECT_EQ(starpu_cuda_worker_get_count() + starpu_mic_worker_get_count() + starpu_hip_worker_get_count(),
            0);
  EXPECT_EQ(starpu_worker_get_count_by_type(STARPU_ANY_WORKER), 3);
  EXPECT_EQ(starpu_worker_get_count_by_type(STARPU_NARCH), -EINVAL);
  EXPECT_EQ(starpu_worker_get_by_type(STARPU_CPU_WORKER, 2), 2);
  EXPECT_EQ(starpu_worker_get_by_type(STARPU_CUDA_WORKER, 0), -1);
  EXPECT_EQ(starpu_worker_get_by_devid(STARPU_CPU_WORKER, 1), 1);

  std::array ids{-1, -1, -1, -1};
  EXPECT_EQ(static_cast<int>(starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, ids.data(), 2)), -ERANGE);
  EXPECT_THAT(ids, ElementsAre(0, 1, -1, -1));
  EXPECT_EQ(starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, ids.data(), 4), 3);
  EXPECT_THAT(ids, ElementsAre(0, 1, 2, -1));
}

TEST_F(StarpuWorkers, HaveNamesAndShareTheHostsMemory) {
  std::array<char, 16> name{};
  starpu_worker_get_name(2, name.data(), name.size());
  EXPECT_STREQ(name.data(), "CPU 2");
  starpu_worker_get_name(2, name.data(), 3);
  EXPECT_STREQ(name.data(), "CP");
  starpu_memory_node_get_name(STARPU_MAIN_RAM, name.data(), name.size());
  EXPECT_STREQ(name.data(), "NUMA 0");
  EXPECT_EQ(starpu_memory_nodes_get_count(), 1);
  EXPECT_EQ(starpu_worker_get_memory_node(2), STARPU_MAIN_RAM);
  EXPECT_EQ(starpu_node_get_kind(STARPU_MAIN_RAM), STARPU_CPU_RAM);
  EXPECT_EQ(starpu_node_get_kind(1), STARPU_UNUSED);
  EXPECT_MISUSE(starpu_worker_get_name(3, name.data(), name.size()), "no worker 3");
}

TEST_F(StarpuWorkers, KnowTheirIds) {
  Log log;
  for (const unsigned worker : {2, 0, 1}) {
    starpu_task* task = log.task();
    task->execute_on_a_specific_worker = 1;
    task->workerid = worker;
    ASSERT_EQ(starpu_task_submit(task), 0);
    EXPECT_THAT(log.take_workers(), ElementsAre(worker));
  }
  EXPECT_EQ(starpu_worker_get_id(), -1);
  EXPECT_MISUSE(starpu_worker_get_id_check(), "no worker");
}

TEST_F(StarpuWorkers, RunOnlyTheTasksThatAllowThem) {
  Log log;
  std::uint32_t allowed = 0b101;
  log.codelet.can_execute = [](unsigned worker, starpu_task*, unsigned) { return worker != 2 ? 1 : 0; };
  for (int i = 0; i < 30; ++i) {
    starpu_task* task = log.task();
    task->workerids = &allowed;
    task->workerids_len = 1;
    ASSERT_EQ(starpu_task_submit(task), 0);
  }
  EXPECT_THAT(log.take_workers(), AllOf(SizeIs(30), Each(0)));
  log.submit(30);
  EXPECT_THAT(log.take_workers(), AllOf(SizeIs(30), Each(Lt(2))));
}

TEST_F(StarpuWorkers, LendTheirHardwareThreadsToOtherThreads) {
  const hwloc_obj* place = starpu_worker_get_hwloc_obj(1);
  hwloc_cpuset_t cpuset = starpu_worker_get_hwloc_cpuset(1);
  EXPECT_TRUE(hwloc_bitmap_isincluded(place->cpuset, cpuset));
  hwloc_bitmap_free(cpuset);

  std::jthread{[&] {
    EXPECT_EQ(starpu_bind_thread_on(starpu_worker_get_bindid(1), 0, "idle"), 0);
    EXPECT_EQ(sched_getcpu(), place->os_index);
    EXPECT_EQ(starpu_bind_thread_on(starpu_worker_get_bindid(1), STARPU_THREAD_ACTIVE, "busy"), -1);
  }}.join();
}

TEST_F(StarpuWorkers, AppearInTheTopology) {
  internal::CaptureStdout();
  starpu_topology_print(stdout);
  EXPECT_THAT(internal::GetCapturedStdout(),
              AllOf(HasSubstr("PU 0"), HasSubstr("CPU 0"), HasSubstr("CPU 2")));
}

TEST_F(StarpuWorkers, AreKeptInCollections) {
  for (starpu_worker_collection collection : {starpu_worker_list, starpu_worker_tree}) {
    collection.init(&collection);
    for (const int worker : {2, 0, 1}) EXPECT_EQ(collection.add(&collection, worker), worker);
    EXPECT_EQ(collection.add(&collection, 0), -1);
    EXPECT_THAT(workers_in(collection), UnorderedElementsAre(0, 1, 2));
    EXPECT_EQ(collection.remove(&collection, 0), 0);
    EXPECT_EQ(collection.remove(&collection, 5), -1);
    EXPECT_EQ(collection.nworkers, 2);
    EXPECT_THAT(workers_in(collection), UnorderedElementsAre(1, 2));
    collection.deinit(&collection);
  }
}

TEST_F(StarpuDrivers, RunTasksOnlyWhenTheProgramStepsThem) {
  starpu_driver driver{.type = STARPU_CPU_WORKER, .id = {.cpu_id = 0}};
  conf.ncpus = 1;
  conf.not_launched_drivers = &driver;
  conf.n_not_launched_drivers = 1;
  ASSERT_EQ(starpu_init(&conf), 0);

  std::jthread{[&] {
    Log log;
    std::vector<std::thread::id> threads;
    log.inside = [&] { threads.push_back(std::this_thread::get_id()); };
    starpu_driver absent{.type = STARPU_CUDA_WORKER};
    EXPECT_EQ(starpu_driver_init(&absent), -EINVAL);
    ASSERT_EQ(starpu_driver_init(&driver), 0);
    log.submit(1);
    EXPECT_EQ(starpu_driver_run_once(&driver), 0);
    EXPECT_THAT(log.take_workers(), ElementsAre(0));
    EXPECT_THAT(threads, ElementsAre(std::this_thread::get_id()));
    EXPECT_EQ(starpu_driver_deinit(&driver), 0);
  }}.join();
}

TEST_F(StarpuDrivers, RunOnTheProgramsThreadUntilTermination) {
  starpu_driver driver{.type = STARPU_CPU_WORKER, .id = {.cpu_id = 1}};
  conf.not_launched_drivers = &driver;
  conf.n_not_launched_drivers = 1;
  ASSERT_EQ(starpu_init(&conf), 0);

  std::jthread own{[&] { EXPECT_EQ(starpu_driver_run(&driver), 0); }};
  Log log;
  log.inside = [id = own.get_id()] {
    EXPECT_EQ(std::this_thread::get_id() == id, starpu_worker_get_id() == 1);
  };
  for (const int worker : {0, 1}) {
    log.submit(5, make_context({worker}, STARPU_SCHED_CTX_POLICY_NAME, "eager"));
    EXPECT_THAT(log.take_workers(), AllOf(SizeIs(5), Each(worker)));
  }
  starpu_drivers_request_termination();
}

}  // namespace
}  // namespace orrery::testing

#include <set>

#include <gmock/gmock.h>

#include <vector>

#include "catalogue.hpp"
#include "support/simulation.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Values = Vector<double>;

constexpr Codelet<Out<Values>, double> produce{.name = "produce",
                                               .cpu = [](auto out, double) { std::ranges::fill(out, 1); },
                                               .flops = [](auto, double flops) { return flops; }};
constexpr Codelet<InOut<Values>, double> work{.name = "work",
                                              .cpu = [](auto values, double) { ++values[0]; },
                                              .flops = [](auto, double flops) { return flops; }};

std::vector<std::uint64_t> tasks_of(const Runtime& runtime) {
  std::vector<std::uint64_t> tasks;
  for (const WorkerStatistics& worker : runtime.statistics().workers) tasks.push_back(worker.tasks);
  return tasks;
}

TEST(Policies, TheDefaultFollowsTheHardware) {
  run_world({}, [](Runtime& runtime) { EXPECT_EQ(runtime.machine().policy, "lws"); });
  run_world({.devices = 1}, [](Runtime& runtime) { EXPECT_EQ(runtime.machine().policy, "dmdas"); });
}

TEST(Policies, AnUnknownNameIsRefusedWithTheKnownOnes) {
  EXPECT_THAT(
      message_of<SettingError>([] { run_world({.settings = {.policy = "best"}}, [](Runtime&) {}); }),
      HasSubstr(
          "use one of eager, prio, random, ws, lws, dm, dmda, dmdar, dmdas, heteroprio, peager, pheft"));
}

TEST(Policies, EachRunsReadyTasksByPriorityOrElseByAge) {
  for (const std::string_view name : policies::policy_names()) {
    run_world({.cpus = 1, .settings = {.policy = std::string{name}}}, [&](Runtime& runtime) {
      std::vector<int> order;
      const auto gate = runtime.create<Values>({1});
      runtime.submit(produce(gate, 0));
      for (const int priority : {0, 5, -2, 3}) {
        runtime.submit(task(
                           "note", [&, priority](auto) { order.push_back(priority); }, In{gate}),
                       {.priority = priority});
      }
      runtime.wait();
      const bool by_priority =
          std::set<std::string_view>{"prio", "lws", "dmdas", "heteroprio", "pheft"}.contains(name);
      EXPECT_EQ(order, (by_priority ? std::vector{5, 3, 0, -2} : std::vector{0, 5, -2, 3})) << name;
    });
  }
}

TEST(Policies, EachSpreadsTheSuccessorsOfOneTaskOverAllCores) {
  for (const std::string_view name : policies::policy_names()) {
    run_world({.cpus = 4, .settings = {.policy = std::string{name}}}, [](Runtime& runtime) {
      const auto gate = runtime.create<Values>({1});
      runtime.submit(produce(gate, 0));
      for (int i = 0; i < 400; ++i) runtime.submit(task("read", [](auto) {}, In{gate}));
      runtime.wait();
      EXPECT_THAT(tasks_of(runtime), ::testing::Each(::testing::Gt(70U)));
    });
  }
}

TEST(Policies, EachRunsTasksThatOnlyOneKindOfWorkerCanAndRefusesThoseThatNoneCan) {
  constexpr Codelet<InOut<Values>, int> only_on{
      .cpu = [](auto values, int) { ++values[0]; },
      .flops = [](auto, int) { return 1e6; },
      .can_run =
          [](const Worker& worker, int, auto, int wanted) {
            return (wanted >> (worker.kind == DeviceKind::cpu ? 0 : 1 + worker.ordinal) & 1) != 0;
          }};
  for (const std::string_view name : policies::policy_names()) {
    for (const int cpus : {0, 2}) {
      run_world({.cpus = cpus, .devices = 2, .settings = {.policy = std::string{name}}},
                [&](Runtime& runtime) {
                  std::array<double, 5> values{};
                  std::vector<Handle<Values>> handles;
                  for (double& value : values) handles.push_back(runtime.borrow(std::span{&value, 1}));
                  for (int i = 0; i < 100; ++i)
                    runtime.submit(only_on(handles[i % 5], cpus == 0 ? 2 + i % 6 : 1 + i % 7));
                  EXPECT_THROW(runtime.submit(only_on(handles[0], cpus == 0 ? 1 : 0)), UsageError);
                  runtime.wait();
                  EXPECT_THAT(values, ::testing::Each(20)) << name;
                });
    }
  }
}

TEST(WorkStealing, KeepsAChainOnOneCore) {
  run_world({.cpus = 4}, [](Runtime& runtime) {
    const auto x = runtime.create<Values>({1});
    runtime.submit(produce(x, 0));
    for (int i = 0; i < 99; ++i) runtime.submit(work(x, 0));
    runtime.wait();
    EXPECT_THAT(tasks_of(runtime), ::testing::Contains(100U));
  });
}

// The simulated device has 1 TFlop/s and a link of 25 GB/s; a simulated core has 50 GFlop/s.

TEST(EarliestFinish, SendsHeavyTasksToTheDeviceOnAFirstRun) {
  run_world({.cpus = 1, .devices = 1}, [](Runtime& runtime) {
    for (int i = 0; i < 3; ++i) runtime.submit(produce(runtime.create<Values>({1000}), 1e9));
    runtime.wait();
    EXPECT_THAT(tasks_of(runtime), ElementsAre(0, 3));
  });
}

TEST(EarliestFinish, LeavesATaskWithItsDataWhenTheCopyCostsMoreThanItSaves) {
  run_world({.cpus = 1, .devices = 1}, [](Runtime& runtime) {
    // The device is the faster for this task, and takes it when there is nothing to copy.
    runtime.submit(produce(runtime.create<Values>({1 << 20}), 1e7));
    runtime.wait();
    EXPECT_THAT(tasks_of(runtime), ElementsAre(0, 1));
    std::vector<double> values(1 << 20);
    runtime.submit(work(runtime.borrow(std::span{values}), 1e7));
    runtime.wait();
    EXPECT_THAT(tasks_of(runtime), ElementsAre(1, 1));
  });
}

TEST(EarliestFinish, GivesCoresTheirShareOfALongBacklog) {
  simulate({{.settings = {.cpus = 4}, .devices = {{}}}}, [](Runtime& runtime, const Timer&) {
    for (int i = 0; i < 600; ++i) runtime.submit(produce(runtime.create<Values>({8}), 1e9));
    runtime.wait();
    EXPECT_NEAR(tasks_of(runtime).back(), 500, 10);
  });
}

TEST(EarliestFinish, DoesNotSendAnUrgentTaskToACoreBecauseOfTheBacklog) {
  simulate({{.settings = {.cpus = 4}, .devices = {{}}}}, [](Runtime& runtime, const Timer&) {
    for (int i = 0; i < 19; ++i) runtime.submit(produce(runtime.create<Values>({8}), 1e9));
    runtime.submit(produce(runtime.create<Values>({8}), 1e8), {.priority = 1});
    runtime.wait();
    EXPECT_THAT(tasks_of(runtime), ElementsAre(0, 0, 0, 0, 20));
  });
}

}  // namespace
}  // namespace orrery::testing

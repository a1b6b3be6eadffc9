// Tasks that leave their rank to the models, in virtual time.

#include <iostream>
#include <random>

#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulation.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Codelet<InOut<Numbers>, double> work{
    .name = "work", .cpu = [](auto x, double) { ++x[0]; }, .flops = [](auto, double flops) { return flops; }};

std::vector<Handle<Numbers>> zeros_on_rank_0(Runtime& runtime, int count, std::int64_t size) {
  std::vector<Handle<Numbers>> handles;
  for (int i = 0; i < count; ++i)
    runtime.submit(fill(handles.emplace_back(runtime.create<Numbers>({size}, {.owner = 0})), 0));
  return handles;
}

/// How much longer than the work over the summed rates 300 tasks take, whose costs differ a hundredfold.
double over_the_bound(Runtime& runtime, const Timer& time, double total_rate, std::uint64_t seed) {
  std::mt19937_64 random{seed};
  const auto handles = zeros_on_rank_0(runtime, 300, 2000);
  double total = 0;
  const double seconds = time([&] {
    for (const auto& x : handles) {
      const double flops = 1e8 * std::pow(100, std::uniform_real_distribution{}(random));
      total += flops;
      runtime.submit(work(x, flops), {.rank = any_rank});
    }
  });
  for (const auto& x : std::span{handles}.first(runtime.rank() == 0 ? handles.size() : 0))
    EXPECT_EQ((*runtime.read(x))[0], 1);
  return seconds / (total / total_rate);
}

TEST(Placement, EndsUnevenTasksOnUnevenRanksNearTheBound) {
  double worst = 0;
  for_each_seed(8, [&](std::uint64_t seed) {
    simulate({{.settings = {.cpus = 4}}, {.settings = {.cpus = 12}}, {.settings = {.cpus = 1}}},
             [&](Runtime& runtime, const Timer& time) {
               const double ratio = over_the_bound(runtime, time, 17 * 50e9, seed);
               // A list scheduler may end later than the bound by its longest task, which is over a quarter
               // of the bound here. The first workloads are known to do better.
               EXPECT_THAT(ratio, ::testing::AllOf(::testing::Ge(1), ::testing::Le(seed <= 8 ? 1.15 : 1.3)));
               worst = std::max(worst, ratio);
             });
  });
  std::cout << "simulated: at worst " << worst << " times the bound\n";
}

TEST(Placement, LearnsAtAWaitThatARankIsSlowerThanItsProbe) {
  const devices::SimulatedSpec slow{.compute_streams = 1,
                                    .pace = [](const core::Node& task) { return task.flops / 200e9; }};
  simulate({{.settings = {.cpus = 4}}, {.settings = {.cpus = 0}, .devices = {slow}}},
           [](Runtime& runtime, const Timer& time) {
             const auto x = runtime.create<Numbers>({2000});
             EXPECT_THAT(runtime.speeds(work(x, 1e9)), ElementsAre(DoubleNear(200, 1), DoubleNear(1000, 10)));
             EXPECT_GT(over_the_bound(runtime, time, 400e9, 1), 1.5);
             EXPECT_LT(over_the_bound(runtime, time, 400e9, 2), 1.15);
             EXPECT_THAT(runtime.speeds(work(x, 1e9)), ElementsAre(DoubleNear(200, 4), DoubleNear(200, 4)));
           });
}

TEST(Placement, TakesNoRateForLargeTasksFromSmallOnes) {
  simulate({{}, {.settings = {.cpus = 0}, .devices = {{}}}}, [](Runtime& runtime, const Timer& time) {
    const auto x = zeros_on_rank_0(runtime, 1, 1).at(0);
    for (int i = 0; i < 20; ++i) time([&] { runtime.submit(work(x, 1e4), {.rank = 1}); });
    EXPECT_THAT(runtime.speeds(work(x, 1e10)), ElementsAre(DoubleNear(5, 0.1), DoubleNear(100, 1)));
  });
}

TEST(Placement, LearnsTasksThatSayNothingOfTheirWork) {
  const SimulatedRank rank{.settings = {.stealing = 0}, .cpu_pace = [](const core::Node&) { return 0.01; }};
  simulate({rank, rank}, [](Runtime& runtime, const Timer& time) {
    const auto handles = zeros_on_rank_0(runtime, 20, 1000);
    const auto round = [&] {
      for (const auto& x : handles) runtime.submit(work(x, 0), {.rank = any_rank});
    };
    EXPECT_GT(time(round), 0.13);
    EXPECT_LT(time(round), 0.105);
  });
}

TEST(Placement, LeavesTasksWithTheirDataWhenMovingItCostsMore) {
  simulate({{.settings = {.cpus = 1}}, {.settings = {.cpus = 8}}}, [](Runtime& runtime, const Timer&) {
    const auto handles = zeros_on_rank_0(runtime, 2, 1 << 20);
    for (const auto& x : handles) runtime.submit(work(x, 1e6), {.rank = any_rank});
    EXPECT_EQ(messages(runtime), 0U);
    for (const auto& x : handles) runtime.submit(work(x, 1e10), {.rank = any_rank});
    EXPECT_EQ(messages(runtime), 2U);
  });
}

TEST(Placement, FindsTheOnlyRankThatCanRunATaskAndRefusesOneThatNoneCan) {
  auto on_device = work;
  on_device.can_run = [](const Worker& worker, int, auto, double flops) {
    return worker.kind != DeviceKind::cpu && flops > 0;
  };
  simulate({{}, {}, {.devices = {{}}}}, [&](Runtime& runtime, const Timer& time) {
    const auto x = zeros_on_rank_0(runtime, 1, 1).at(0);
    time([&] { runtime.submit(on_device(x, 1), {.rank = any_rank}); });
    EXPECT_EQ(tasks_run(runtime), runtime.rank() == 1 ? 0U : 1U);
    EXPECT_THAT(runtime.speeds(on_device(x, 1)), ElementsAre(0, 0, ::testing::Gt(0)));
    EXPECT_THAT(message_of<UsageError>([&] { runtime.submit(on_device(x, 0), {.rank = any_rank}); }),
                HasSubstr("no rank"));
    EXPECT_THROW(runtime.submit(work(x, 0), {.rank = any_rank, .worker = 0}), UsageError);
  });
}

TEST(Placement, ThatOneRankSkipsIsReportedAtTheWait) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    if (runtime.rank() == 0) runtime.submit(task("alone", [] {}), {.rank = any_rank});
    EXPECT_THAT(message_of<UsageError>([&] { runtime.wait(); }), HasSubstr("different tasks"));
    runtime.submit(task("together", [] {}), {.rank = any_rank});
    EXPECT_NO_THROW(runtime.wait());
  });
}

TEST(Placement, MeasuresTheLinkBetweenRanks) {
  const ScratchFolder home;
  const SimulatedRank rank{.settings = {.home = home.path()}};
  simulate({rank, rank}, [](Runtime& runtime, const Timer& time) {
    for (std::int64_t size = 1000; size < 1'000'000; size *= 2) {
      const auto x = zeros_on_rank_0(runtime, 1, size).at(0);
      time([&] { runtime.fetch(x, 1); });
    }
  });
  const ModelSeries link = ModelStore{rank.settings}.read().models.at(0).series.at(0);
  EXPECT_EQ(link.hardware, "rank to rank between hosts");
  // The CTS and the payload each pay the network's latency.
  EXPECT_NEAR(link.regression.value().c, 4e-6, 2e-7);
  EXPECT_NEAR(1 / link.regression.value().coefficients.at(0).value, 1e10, 2e8);
}

}  // namespace
}  // namespace orrery::testing

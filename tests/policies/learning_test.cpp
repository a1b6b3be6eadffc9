// The models at work in a run, in virtual time.

#include <gmock/gmock.h>

#include "data/datum.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulation.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using Number = Scalar<int>;

constexpr Codelet<InOut<Number>> count_up{
    .name = "step", .cpu = [](auto x) { ++*x; }, .flops = [](auto) { return 1e9; }};
constexpr Codelet<Out<Number>> zero{.name = "zero", .cpu = [](auto x) { *x = 0; }};

/// Rounds of independent tasks, with a wait after each. Returns the last worker's share of them.
double share_of_last_worker(Runtime& runtime, int rounds, int tasks) {
  std::vector<Handle<Number>> numbers;
  for (int i = 0; i < tasks; ++i) runtime.submit(zero(numbers.emplace_back(runtime.create<Number>())));
  runtime.wait();
  const double before = runtime.statistics().workers.back().flops;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& x : numbers) runtime.submit(count_up(x));
    runtime.wait();
  }
  return (runtime.statistics().workers.back().flops - before) / (1e9 * rounds * tasks);
}

TEST(Learning, WorkEvensOutAfterThreeSamplesThatWere400TimesTooSlow) {
  // Devices of one model share their samples. The probed rate may be right, or wrong either way.
  for (const char* second_model : {"simulated", "twin"}) {
    for (const double probed : {1e12, 1e10, 1e14}) {
      SCOPED_TRACE(::testing::Message{} << second_model << " probed at " << probed);
      int slow_to_come = 3;
      std::vector<devices::SimulatedSpec> pair(2, {.compute_streams = 1});
      pair[0].pace = [](const core::Node& task) { return task.flops / 1e12; };
      pair[1].pace = [&](const core::Node& task) {
        return task.flops / 1e12 * (task.flops != 0 && slow_to_come-- > 0 ? 400 : 1);
      };
      pair[1].hardware.worker.model = second_model;
      for (auto& device : pair) device.hardware.flops_per_second = probed;
      simulate({{.settings = {.cpus = 0}, .devices = pair}}, [&](Runtime& runtime, const Timer&) {
        share_of_last_worker(runtime, 5, 20);
        EXPECT_LT(slow_to_come, 0);
        EXPECT_NEAR(share_of_last_worker(runtime, 10, 20), 0.5, 0.05);
      });
    }
  }
}

TEST(Learning, ADeviceThatIsSlowerThanItsProbeLosesTheWorkAndTheNextRunKnows) {
  const ScratchFolder home;
  const SimulatedRank rank{.settings = {.cpus = 1, .home = home.path()},
                           .devices = {{.pace = [](const core::Node& task) { return task.flops / 1e9; }}}};
  simulate({rank}, [](Runtime& runtime, const Timer&) {
    EXPECT_EQ(share_of_last_worker(runtime, 8, 1), 1);
    EXPECT_EQ(share_of_last_worker(runtime, 8, 1), 0);
  });
  simulate({rank}, [](Runtime& runtime, const Timer&) { EXPECT_EQ(share_of_last_worker(runtime, 8, 1), 0); });
}

TEST(Learning, ABacklogLeavesADeviceThatTurnsOutSlow) {
  const devices::SimulatedSpec as_a_core{.compute_streams = 1,
                                         .pace = [](const core::Node& task) { return task.flops / 50e9; }};
  simulate({{.settings = {.cpus = 16}, .devices = {as_a_core}}}, [](Runtime& runtime, const Timer& time) {
    const double seconds = time([&] { EXPECT_LT(share_of_last_worker(runtime, 1, 400), 0.08); });
    EXPECT_LT(seconds, 1.2 * 400 * 0.02 / 17);
  });
}

TEST(Learning, BriefTasksAreOnlySampledButDoNotHideLongOnes) {
  constexpr Codelet<InOut<Number>> brief{
      .name = "brief", .cpu = [](auto) {}, .flops = [](auto) { return 100; }};
  const ScratchFolder home;
  const Settings settings{.home = home.path()};
  simulate({{.settings = settings}}, [&](Runtime& runtime, const Timer&) {
    const auto x = runtime.create<Number>();
    runtime.submit(zero(x));
    for (int i = 0; i < 200; ++i) runtime.submit((i % 2 == 0 ? brief : count_up)(x));
  });
  const auto models = ModelStore{settings}.read().models;
  EXPECT_EQ(models.at(0).series.at(0).points.at(0).count, 1U);
  EXPECT_EQ(models.at(1).series.at(0).points.at(0).count, 99U);
}

TEST(Learning, ForcedCalibrationTriesEveryWorkerAndFrozenStoresNothing) {
  const ScratchFolder home;
  const auto hardware_measured = [&](const char* calibrate) {
    const Settings settings{.cpus = 1, .home = home.path(), .calibrate = calibrate};
    simulate({{.settings = settings, .devices = {{}}}},
             [](Runtime& runtime, const Timer&) { share_of_last_worker(runtime, 20, 1); });
    std::vector<std::string> names;
    for (const StoredModel& model : ModelStore{settings}.read().models) {
      for (const ModelSeries& series : model.series) {
        if (model.name == "step") names.push_back(series.hardware);
      }
    }
    return names;
  };
  EXPECT_THAT(hardware_measured("freeze"), ElementsAre());
  EXPECT_THAT(hardware_measured("auto"), ElementsAre("simulated"));
  EXPECT_THAT(hardware_measured("force"), ElementsAre("simulated", "simulated core"));
}

TEST(Learning, TheFastestVariantIsFoundByTrial) {
  constexpr auto first = [](auto x) { *x = 0; };
  constexpr auto second = [](auto x) { *x = 1; };
  constexpr auto third = [](auto x) { *x = 2; };
  constexpr Codelet<Out<Number>> tell{.cpu = variants<first, second, third>,
                                      .flops = [](auto) { return 1e9; }};
  const auto pace = [](const core::Node& task) { return task.variant == 1 ? 0.01 : 0.02; };
  simulate({{.settings = {.policy = "dmda"}, .cpu_pace = pace}}, [&](Runtime& runtime, const Timer&) {
    const auto x = runtime.create<Number>();
    for (int i = 0; i < 20; ++i) runtime.submit(tell(x));
    EXPECT_EQ(runtime.get(x), 1);
  });
}

TEST(Learning, ACodeletsOwnCostSteersTheFirstTask) {
  constexpr Codelet<Out<Number>, bool> steered{
      .cpu = [](auto x, bool) { *x = 0; },
      .model = {.cost = [](const Worker& worker, int, auto, bool wants_core) {
        return (worker.kind == DeviceKind::cpu) == wants_core ? 1.0 : 5.0;
      }}};
  simulate({{.devices = {{}}}}, [&](Runtime& runtime, const Timer& time) {
    for (const bool wants_core : {true, false, false})
      time([&] { runtime.submit(steered(runtime.create<Number>(), wants_core)); });
    EXPECT_EQ(runtime.statistics().workers[0].tasks, 1U);
    EXPECT_EQ(runtime.statistics().workers[1].tasks, 2U);
  });
}

TEST(Learning, DeclaredFitsAndLinksReachTheStore) {
  using Values = Vector<double>;
  constexpr Codelet<InOut<Values>> by_size{
      .name = "by size", .cpu = [](auto) {}, .model = {.fit = Fit::power_plus_constant, .size = [](auto x) {
                                                         return x.size;
                                                       }}};
  constexpr Codelet<InOut<Values>> by_terms{
      .name = "by terms", .cpu = [](auto) {}, .model = {.terms = [](auto x) {
                                                return Terms{{"n^2", 1.0 * x.size * x.size}};
                                              }}};
  const ScratchFolder home;
  devices::SimulatedSpec device{.compute_streams = 1, .pace = [](const core::Node& task) {
                                  const double n = static_cast<double>(task.operands[0].datum->bytes) / 8;
                                  return 0.01 + 1e-9 * n * n;
                                }};
  const Settings settings{.cpus = 0, .home = home.path()};
  simulate({{.settings = settings, .devices = {device}}}, [&](Runtime& runtime, const Timer& time) {
    for (std::size_t size = 100; size < 100'000; size = size * 3 / 2) {
      std::vector<double> values(size);
      time([&] { runtime.submit(by_size(runtime.borrow(std::span{values}))); });
      time([&] { runtime.submit(by_terms(runtime.borrow(std::span{values}))); });
    }
  });
  const auto models = ModelStore{settings}.read().models;
  ASSERT_EQ(models.size(), 3U);
  EXPECT_NEAR(models[0].series.at(0).regression.value().b, 2, 0.01);
  EXPECT_NEAR(models[0].series.at(0).regression.value().c, 0.01, 1e-4);
  EXPECT_NEAR(models[1].series.at(0).regression.value().coefficients.at(0).value, 1e-9, 1e-11);
  EXPECT_EQ(models[2].series.at(0).hardware, "host to simulated");
  EXPECT_NEAR(models[2].series.at(0).regression.value().c, 5e-6, 1e-7);
  EXPECT_NEAR(1 / models[2].series.at(0).regression.value().coefficients.at(0).value, 25e9, 5e8);
}

}  // namespace
}  // namespace orrery::testing

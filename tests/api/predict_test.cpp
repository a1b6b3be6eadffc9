#include <gmock/gmock.h>

#include <fstream>
#include <thread>

#include <orrery/predict.hpp>

#include "support/codelets.hpp"
#include "support/messages_of.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulation.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr auto must_not_run = [](auto&&...) { ADD_FAILURE() << "a kernel ran"; };
constexpr auto a_flop_an_entry = [](auto x) { return static_cast<double>(x.size); };

constexpr Codelet<Out<Numbers>> produce{.name = "produce", .cpu = must_not_run, .flops = a_flop_an_entry};
constexpr Codelet<InOut<Numbers>> refine_on_gpu{
    .name = "refine", .cuda = must_not_run, .flops = a_flop_an_entry};

struct Predict : ::testing::Test {
  Prediction predicted(int ranks, const std::function<void(Runtime&)>& program) const {
    return predict(machine, ranks, program, {.home = home.path()});
  }

  static void produce_blocks(Runtime& runtime, int count, std::int64_t size) {
    for (int i = 0; i < count; ++i)
      runtime.submit(produce(runtime.create<Numbers>({size}, {.owner = i % runtime.ranks()})));
  }

  /// Leaves a model by which a block of 1000 takes half a second.
  void calibrate() const {
    static constexpr Codelet<Out<Numbers>> real{
        .name = "produce", .cpu = [](auto) {}, .flops = a_flop_an_entry};
    simulate({{.settings = {.policy = "dmdas", .home = home.path()}, .cpu_pace = [](auto&) { return 0.5; }}},
             [](Runtime& runtime, auto&) {
               for (int i = 0; i < 40; ++i) runtime.submit(real(runtime.create<Numbers>({1000})));
             });
  }

  ScratchFolder home;
  MachineDescription machine{.cores = 4,
                             .core = {.model = "simulated core",
                                      .flops_per_second = 1e6,
                                      .memory_bytes_per_second = 1e18,
                                      .task_latency = 0},
                             .network = {.latency = 1e-6, .bytes_per_second = 1e6}};
};

TEST_F(Predict, ARealRunCalibratesLoopsAndTasksThatStateNoWork) {
  const auto nap = [](auto&&...) { std::this_thread::sleep_for(std::chrono::milliseconds{10}); };
  const auto loop = [&](Runtime& runtime) { runtime.parallel_for("nap", std::vector(4, 100.0), nap); };
  const auto tasks = [&](Runtime& runtime) {
    const auto x = number(runtime, 0);
    for (int count = 0; count < 4; ++count) runtime.submit(task("nap", nap, InOut{x}));
  };
  const auto seconds_of = [&](const auto& program) {
    return predict(describe_this_machine(), 1, program, {.cuda = 0, .home = home.path(), .opencl = 0})
        .seconds;
  };
  EXPECT_LT(seconds_of(loop) + seconds_of(tasks), 0.005);
  {
    Runtime runtime{{.cuda = 0, .home = home.path(), .opencl = 0}};
    loop(runtime);
    tasks(runtime);
  }
  EXPECT_GE(seconds_of(loop), 0.01);
  EXPECT_GE(seconds_of(tasks), 0.04);
}

TEST_F(Predict, BelievesACostInSecondsOfOneCore) {
  static constexpr Codelet<Out<Number>> slow{.cpu = must_not_run,
                                             .model = {.common_cost = [](auto) { return 3; }}};
  EXPECT_NEAR(predicted(1, [](Runtime& runtime) { runtime.submit(slow(runtime.create<Number>())); }).seconds,
              3, 0.01);
}

TEST_F(Predict, SharesTheWorkAmongCoresAndNodes) {
  const auto program = [](Runtime& runtime) { produce_blocks(runtime, 24, 1'000'000); };
  EXPECT_NEAR(predicted(1, program).seconds, 6, 0.01);
  const Prediction on_three = predicted(3, program);
  EXPECT_NEAR(on_three.seconds, 2, 0.01);
  EXPECT_EQ(on_three.flops, 24e6);
  EXPECT_EQ(on_three.nodes, 3);
  machine.nodes = 1;
  EXPECT_NEAR(predicted(2, program).seconds, 6, 0.01);
  const Prediction crowded = predicted(8, program);
  EXPECT_NEAR(crowded.seconds, 6, 0.01);
  EXPECT_THAT(crowded.caveats, Contains(HasSubstr("8 workers share the 4 cores")));
}

TEST_F(Predict, CountsTheNetworksTimeAndBytes) {
  const Prediction prediction = predicted(2, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({1'000'000}, {.owner = 0});
    runtime.submit(produce(x));
    runtime.submit(task("read", must_not_run, In{x}), {.rank = 1});
  });
  EXPECT_NEAR(prediction.seconds, 1 + 4, 0.01);
  EXPECT_EQ(prediction.messages, 1U);
  EXPECT_EQ(prediction.bytes_sent, 4'000'000U);
}

TEST_F(Predict, CountsAGpuAndItsLink) {
  MachineDescription::Gpu& gpu = machine.gpus.emplace_back();
  gpu.processor = {.model = "gpu", .flops_per_second = 4e6, .memory_bytes_per_second = 1e18};
  gpu.memory = 1 << 30;
  gpu.link = {.latency = 0, .bytes_per_second = 2e6};
  const Prediction prediction = predicted(1, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({1'000'000});
    runtime.submit(produce(x));
    runtime.submit(refine_on_gpu(x));
  });
  EXPECT_NEAR(prediction.seconds, 1 + 2 + 0.25, 0.01);
  EXPECT_EQ(prediction.bytes_copied, 4'000'000U);
}

TEST_F(Predict, SaysWhenDataWouldNotFit) {
  machine.memory = 1 << 30;
  const Prediction prediction = predicted(1, [](Runtime& runtime) { produce_blocks(runtime, 1, 1 << 30); });
  EXPECT_GE(prediction.peak_host_bytes, std::uint64_t{4} << 30);
  EXPECT_FALSE(prediction.fits_memory);
  EXPECT_THAT(prediction.caveats, Contains(HasSubstr("memory")));
}

TEST_F(Predict, UsesStoredModelsAndSaysWhatRestsOnNone) {
  const auto of_size = [&](std::int64_t size) {
    return predicted(1, [size](Runtime& runtime) { produce_blocks(runtime, 4, size); });
  };
  EXPECT_EQ(of_size(1000).unmeasured, 1);
  EXPECT_THAT(of_size(1000).caveats, ElementsAre(AllOf(HasSubstr("no measurement"), HasSubstr("produce"))));
  EXPECT_TRUE(is_empty(home.path())) << "a prediction stores nothing";

  calibrate();
  EXPECT_NEAR(of_size(1000).seconds, 0.5, 1e-3);
  EXPECT_EQ(of_size(1000).unmeasured, 0);
  EXPECT_THAT(of_size(1000).caveats, IsEmpty());
  EXPECT_NEAR(of_size(3000).seconds, 1.5, 1e-3);
  EXPECT_THAT(of_size(3000).caveats, ElementsAre(HasSubstr("scaled from measurements of other sizes")));
  EXPECT_EQ(of_size(1'000'000).unmeasured, 1);
}

TEST_F(Predict, RefusesWhatDescribesNoMachine) {
  const auto refusal = [&](int ranks) {
    return message_of<SettingError>([&] { predicted(ranks, [](Runtime&) {}); });
  };
  EXPECT_THAT(refusal(0), HasSubstr("1 to 4096 ranks"));
  EXPECT_THAT(refusal(4097), HasSubstr("1 to 4096 ranks"));
  machine.core = {.model = "unknown"};
  calibrate();
  EXPECT_THAT(refusal(1), AllOf(HasSubstr("the rate of \"unknown\""), HasSubstr("simulated core")));
}

TEST_F(Predict, PassesOnWhatTheProgramThrows) {
  EXPECT_THROW(predicted(3, [](Runtime&) { throw std::out_of_range{"mine"}; }), std::out_of_range);
}

TEST_F(Predict, NeverWritesBorrowedMemory) {
  std::vector<int> lent(100, 7);
  predicted(1, [&](Runtime& runtime) {
    const auto whole = runtime.borrow(std::span{lent});
    const auto parts = whole.split(4);
    runtime.submit(task("write", [](auto) {}, Out{parts[0]}));
    runtime.wait();
    runtime.discard(whole);
    runtime.submit(task("reduce", [](auto) {}, Reduce<Vector<int>, Sum>{whole}));
  });
  EXPECT_THAT(lent, ::testing::Each(7));
}

TEST_F(Predict, IsASettingForAProgramOfOneProcess) {
  const auto file = home.path() / "machine.json";
  std::ofstream{file} << R"({"cores": 2, "cpu": {"gflops": 0.001}})";
  const auto messages = messages_of([&] {
    Runtime runtime{Settings{.home = home.path(), .predict = file}};
    EXPECT_TRUE(runtime.machine().is_predicted);
    const double start = runtime.now();
    produce_blocks(runtime, 6, 1'000'000);
    runtime.wait();
    EXPECT_NEAR(runtime.now() - start, 3, 0.01);
  });
  EXPECT_THAT(messages, Contains(HasSubstr("predicted (simulated): 3")));
}

TEST_F(Predict, LeavesTheTraceOfARealRunAlone) {
  const auto trace = home.path() / "run.json";
  Runtime{Settings{.cpus = 1, .cuda = 0, .home = home.path(), .opencl = 0, .trace = trace}}.mark("real");
  const std::string real = text_of(trace);
  std::ofstream{home.path() / "machine.json"} << R"({"cores": 2, "cpu": {"gflops": 1}})";
  const auto messages = messages_of([&] {
    Runtime{Settings{.home = home.path(), .trace = trace, .predict = home.path() / "machine.json"}}.mark(
        "rehearsed");
  });
  EXPECT_THAT(messages, Contains(HasSubstr("run.predicted.json")));
  EXPECT_EQ(text_of(trace), real);
  EXPECT_THAT(text_of(home.path() / "run.predicted.json"), HasSubstr("rehearsed"));
}

}  // namespace
}  // namespace orrery::testing

// Programs with one bottleneck each, run by the real engine in virtual time and judged from their traces.

#include <gmock/gmock.h>

#include "report/analyse/verdict.hpp"
#include "report/read/reader.hpp"
#include "support/codelets.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulation.hpp"

namespace orrery::report {
namespace {

using namespace orrery::testing;

constexpr double rate = 1e9;
constexpr Codelet<InOut<Numbers>, double> work{
    .name = "work", .cpu = [](auto, double) {}, .flops = [](auto, double seconds) { return rate * seconds; }};

struct Bottlenecks : ::testing::Test {
  std::string_view verdict_of(int ranks, const std::function<void(Runtime&, const Timer&)>& program) {
    rank.settings.trace = folder.path() / "run.json";
    simulate(std::vector(ranks, rank), program);
    const Recording recording = read_recording(*rank.settings.trace);
    return key_of(judge(recording, analyse(recording, choose_period(recording, {}))).bottleneck);
  }

  static std::vector<Handle<Numbers>> blocks(Runtime& runtime, int count, int size = 1, int owner = 0) {
    std::vector<Handle<Numbers>> made;
    while (std::ssize(made) < count)
      runtime.submit(fill(made.emplace_back(runtime.create<Numbers>({size}, {.owner = owner})), 0));
    return made;
  }

  ScratchFolder folder;
  SimulatedRank rank{.settings = {.cpus = 4}, .core_flops_per_second = rate};
};

TEST_F(Bottlenecks, IndependentTasksHaveNone) {
  const auto program = [](Runtime& runtime, const Timer&) {
    for (const auto& block : blocks(runtime, 100)) runtime.submit(work(block, 0.01));
  };
  EXPECT_EQ(verdict_of(1, program), "none");
}

TEST_F(Bottlenecks, AChainHasItsCriticalPath) {
  const auto program = [](Runtime& runtime, const Timer&) {
    const auto chained = blocks(runtime, 1)[0];
    for (const auto& block : blocks(runtime, 50)) {
      runtime.submit(work(chained, 0.01));
      runtime.submit(work(block, 0.005));
    }
  };
  EXPECT_EQ(verdict_of(1, program), "critical path");
}

TEST_F(Bottlenecks, ARankWithMostOfTheDataHasImbalance) {
  const auto program = [](Runtime& runtime, const Timer&) {
    for (const int owner : {0, 1, 2}) {
      for (const auto& block : blocks(runtime, owner == 1 ? 100 : 20, 1, owner))
        runtime.submit(work(block, 0.01));
    }
  };
  EXPECT_EQ(verdict_of(3, program), "load imbalance");
}

TEST_F(Bottlenecks, LittleWorkOnLargeRemoteDataHasTheNetwork) {
  const auto program = [](Runtime& runtime, const Timer&) {
    for (const int owner : {0, 1}) {
      for (const auto& block : blocks(runtime, 16, 1 << 20, owner))
        runtime.submit(work(block, 3e-4), {.rank = 1 - owner});
    }
  };
  EXPECT_EQ(verdict_of(2, program), "network");
}

TEST_F(Bottlenecks, DataThatOverflowsADeviceHasCopies) {
  rank.settings = {.cpus = 0, .device_memory = 12 << 20};
  rank.devices.emplace_back().hardware.flops_per_second = rate;
  rank.devices[0].hardware.link_bytes_per_second = 2e9;
  const auto program = [](Runtime& runtime, const Timer&) {
    const auto data = blocks(runtime, 12, 1 << 20);
    for (int pass = 0; pass < 4; ++pass) {
      for (const auto& block : data) runtime.submit(work(block, 3e-4));
      runtime.wait();
    }
  };
  EXPECT_EQ(verdict_of(1, program), "device copies");
}

/// Each submission takes that long.
auto paced(double submission, double task) {
  return [=](Runtime& runtime, const Timer& timer) {
    const auto data = Bottlenecks::blocks(runtime, 16);
    for (int i = 0; i < 500; ++i) {
      timer.sleep(submission);
      runtime.submit(work(data[i % 16], task));
    }
  };
}

TEST_F(Bottlenecks, AProgramThatWorksBetweenTasksHasSubmission) {
  EXPECT_EQ(verdict_of(1, paced(0.01, 0.01)), "submission");
}

TEST_F(Bottlenecks, TasksShorterThanTheirSubmissionAreTooSmall) {
  EXPECT_EQ(verdict_of(1, paced(5e-7, 3e-7)), "small tasks");
}

}  // namespace
}  // namespace orrery::report

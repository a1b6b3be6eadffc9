#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

constexpr Codelet<InOut<Number>, double> increment_in_batches{
    .name = "increment",
    .cpu = [](auto x, double /*flops*/) { ++*x; },
    .cuda_batch = [](CudaContext&, auto) {},
    .flops = [](auto, double flops) { return flops; }};

std::uint64_t batches_of_tasks_with(double flops) {
  std::uint64_t batches = 0;
  run_world({.cpus = 0, .devices = 1}, [&](Runtime& runtime) {
    std::vector<Handle<Number>> counters;
    while (counters.size() < 100) counters.push_back(number(runtime, 0));
    for (int round = 0; round < 4; ++round) {
      for (const auto& counter : counters) runtime.submit(increment_in_batches(counter, flops));
    }
    for (const auto& counter : counters) EXPECT_EQ(runtime.get(counter), 4);
    EXPECT_EQ(tasks_run(runtime), 500U);
    batches = runtime.statistics().batch_launches;
  });
  return batches;
}

TEST(Batches, GatherShortTasksAndLeaveLongOnesAlone) {
  EXPECT_GT(batches_of_tasks_with(1), 0U);
  EXPECT_EQ(batches_of_tasks_with(1e12), 0U);
}

TEST(Batches, TakeThePlaceOfTheKernelForOneTask) {
  run_world({}, [](Runtime& runtime) {
    auto both = increment_in_batches;
    both.cuda = [](CudaContext&, auto, double) {};
    EXPECT_THAT(message_of<UsageError>([&] { runtime.submit(both(number(runtime, 0), 1)); }),
                ::testing::HasSubstr("either a kernel or a batch kernel"));
  });
}

}  // namespace
}  // namespace orrery::testing

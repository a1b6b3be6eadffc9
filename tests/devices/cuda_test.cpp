#include <gmock/gmock.h>

#include <numeric>

#include "devices/cuda_kernels.hpp"
#include "session.hpp"
#include "support/codelets.hpp"
#include "support/random_field.hpp"
#include "support/random_program.hpp"
#include "support/random_replay.hpp"
#include "support/scratch_folder.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;

struct Cuda : ::testing::Test {
  void SetUp() override {
    if (!can_test_cuda()) GTEST_SKIP() << "there is no CUDA device";
  }

  ScratchFolder home;
  Settings gpu_alone{.cpus = 0, .cuda = 1, .home = home.path(), .opencl = 0};
};

constexpr Codelet<InOut<Numbers>, int> step{.name = "step",
                                            .cuda = [](CudaContext& context, auto x, int first) {
                                              cuda_kernels().check_and_step(context, x.data, x.size, first);
                                            }};

TEST_F(Cuda, RandomGraphsEqualASequentialRun) {
  for_each_seed(48, [&](std::uint64_t seed) {
    Settings settings = gpu_alone;
    settings.cpus = seed % 4 < 2 ? 0 : 2;
    settings.policy = policy_for(seed);
    if (seed % 5 < 3) settings.device_memory = (1 + seed % 5) * largest_random_task;
    if (seed % 7 < 2) settings.host_memory = 2 * largest_random_task;
    Runtime runtime{settings};
    check_random_program(runtime, seed, cuda_kernels().random_codelets());
    EXPECT_GT(runtime.statistics().workers.back().tasks, 0U);
  });
}

TEST_F(Cuda, RandomFieldsEqualASequentialRun) {
  for_each_seed(24, [&](std::uint64_t seed) {
    Settings settings = gpu_alone;
    settings.cpus = 1;
    Runtime runtime{settings};
    check_random_field(runtime, seed);
  });
}

/// A runtime that drives the first GPU as two devices, each with memory and streams of its own.
Runtime with_gpu_twice(Settings settings) {
  api::Platform platform;
  devices::Backend& cuda = platform.devices.backends.front();
  cuda.find = [find = cuda.find](const Settings& given, const devices::Identities& taken) {
    std::vector found(2, find(given, taken).front());
    ++found.back().identity;
    return found;
  };
  settings.cuda = 2;
  return Runtime{std::make_unique<api::Session>(std::move(platform), settings)};
}

TEST_F(Cuda, RandomGraphsOnTwoDevicesEqualASequentialRun) {
  std::uint64_t between_devices = 0;
  for_each_seed(24, [&](std::uint64_t seed) {
    Settings settings = gpu_alone;
    settings.cpus = static_cast<int>(seed % 2);
    settings.policy = policy_for(seed);
    settings.device_memory = (seed % 3 == 0 ? 100 : seed % 3) * largest_random_task;
    Runtime runtime = with_gpu_twice(settings);
    check_random_program(runtime, seed, cuda_kernels().random_codelets());
    between_devices += runtime.statistics().bytes_between_devices;
  });
  EXPECT_GT(between_devices, 0U);
}

TEST_F(Cuda, ReplaysEqualSubmittingAgain) {
  Runtime runtime{gpu_alone};
  const random::Codelets codelets = cuda_kernels().random_codelets();
  for_each_seed(48, [&](std::uint64_t seed) { check_random_replay(runtime, seed, codelets); });
  EXPECT_GT(runtime.statistics().graph_launches, 0U);
}

TEST_F(Cuda, AReplayOfTasksWithStatusWordsFailsAsTheyWould) {
  Runtime runtime{gpu_alone};
  const auto x = runtime.create<Numbers>({1});
  (*runtime.overwrite(x))[0] = 5;
  const Recording check_five = runtime.record([&] { runtime.submit(step(x, 5)); });
  for (int replays = 0; replays < 5; ++replays) {
    (*runtime.overwrite(x))[0] = 5;
    runtime.replay(check_five);
  }
  runtime.wait();
  runtime.replay(check_five);
  EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("'step'"));
  EXPECT_EQ(runtime.statistics().graph_launches, 0U);
}

TEST_F(Cuda, MemoryOnTheGpuIsBorrowedInPlace) {
  Settings settings = gpu_alone;
  settings.cpus = 1;
  Runtime runtime{settings};
  std::vector<int> values(1000);
  std::iota(values.begin(), values.end(), 0);
  EXPECT_THROW(runtime.borrow_from_device(VectorView<int>{values.data(), 1000}), UsageError);
  cuda_kernels().with_copy_on_gpu(values, [&](int* on_gpu) {
    const auto x = runtime.borrow_from_device(VectorView<int>{on_gpu, 1000});
    for (const auto& part : x.split(4)) runtime.submit(step(part, static_cast<int>(part.cut.offset)));
    runtime.wait();
    EXPECT_EQ(runtime.statistics().bytes_to_devices + runtime.statistics().bytes_from_devices, 0U);
    runtime.submit(task("negate", [](auto all) { all[999] = -all[999]; }, InOut{x}));
  });
  EXPECT_EQ(values.front(), 1);
  EXPECT_EQ(values.back(), -1000);
}

TEST_F(Cuda, LargeBorrowedMemoryGoesThereAndBackAlsoWhenItSharesPages) {
  Runtime runtime{gpu_alone};
  std::vector<int> values(3'000'001);
  std::iota(values.begin(), values.end(), 0);
  const auto low = runtime.borrow(std::span{values}.first(1'000'003));
  const auto high = runtime.borrow(std::span{values}.subspan(1'000'003));
  for (int round = 0; round < 3; ++round) {
    runtime.submit(step(low, round));
    runtime.submit(step(high, 1'000'003 + round));
  }
  runtime.wait();
  EXPECT_EQ(values.front(), 3);
  EXPECT_EQ(values.back(), 3'000'003);
  EXPECT_EQ(runtime.statistics().bytes_from_devices, sizeof(int) * values.size());
}

TEST_F(Cuda, AStatusWordOrAnExceptionFailsTheTaskAndTheRuntimeGoesOn) {
  Runtime runtime{gpu_alone};
  const auto x = runtime.create<Numbers>({1});
  (*runtime.overwrite(x))[0] = 5;
  runtime.submit(step(x, 6));
  runtime.submit(step(x, 6));
  EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("its status word is 7"));
  EXPECT_EQ(tasks_run(runtime), 1U);

  constexpr Codelet<Out<Numbers>> refuse{
      .cuda = [](CudaContext&, auto) { throw std::runtime_error{"not today"}; }};
  runtime.submit(refuse(x));
  EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("not today"));

  (*runtime.overwrite(x))[0] = 5;
  runtime.submit(step(x, 5));
  EXPECT_EQ((*runtime.read(x))[0], 6);
}

TEST_F(Cuda, RoundsOfWriteReadAndDiscardNeitherCopyNorAllocate) {
  Runtime runtime{gpu_alone};
  const random::Codelets codelets = cuda_kernels().random_codelets();
  const auto x = runtime.create<random::Data>({30, 30});
  const auto y = runtime.create<random::Data>({30, 30});
  for (int round = 0; round < 100; ++round) {
    runtime.submit(codelets.fill(1, x));
    runtime.submit(codelets.combine(1, x, x, y));
    runtime.discard(x);
  }
  runtime.wait();
  EXPECT_EQ(tasks_run(runtime), 200U);
  EXPECT_EQ(runtime.statistics().bytes_from_devices, 0U);
  EXPECT_EQ(runtime.statistics().device_allocations, 2U);
}

}  // namespace
}  // namespace orrery::testing

#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

const World device_alone{.cpus = 0, .devices = 1};
constexpr Codelet<InOut<Numbers>> increment{.cpu = [](auto values) {
  for (int& value : values) ++value;
}};

TEST(Data, DroppingBorrowedMemoryWaitsForItsTasksAndWritesItBack) {
  run_world(device_alone, [](Runtime& runtime) {
    std::vector<int> values(100, 1);
    runtime.submit(increment(runtime.borrow(std::span{values})));
    EXPECT_THAT(values, Each(2));
  });
}

TEST(Data, DroppingOtherDataNeitherWaitsNorCopies) {
  run_world(device_alone, [](Runtime& runtime) {
    runtime.submit(fill(runtime.create<Numbers>({100}), 1));
    EXPECT_EQ(tasks_run(runtime), 0U);
    runtime.wait();
    EXPECT_EQ(tasks_run(runtime), 1U);
    EXPECT_EQ(runtime.statistics().bytes_from_devices, 0U);
  });
}

TEST(Data, AChainOnADeviceCopiesOnceEachWay) {
  run_world(device_alone, [](Runtime& runtime) {
    std::vector<int> values(100, 0);
    const auto x = runtime.borrow(std::span{values});
    for (int i = 0; i < 20; ++i) runtime.submit(increment(x));
    runtime.wait();
    EXPECT_THAT(values, Each(20));
    EXPECT_EQ(runtime.statistics().bytes_to_devices, 400U);
    EXPECT_EQ(runtime.statistics().bytes_from_devices, 400U);
  });
}

TEST(Data, TheGapsInAStridedMatrixAreLeftAlone) {
  constexpr Codelet<InOut<Matrix<int>>> negate{.cpu = [](auto a) {
    for (int j = 0; j < a.cols; ++j) std::ranges::transform(&a(0, j), &a(a.rows, j), &a(0, j), std::negate{});
  }};
  run_world(device_alone, [&](Runtime& runtime) {
    std::vector<int> values{1, 2, 9, 3, 4, 9};
    runtime.submit(negate(runtime.borrow(MatrixView<int>{values.data(), 2, 2, 3})));
    EXPECT_THAT(values, ElementsAre(-1, -2, 9, -3, -4, 9));
  });
}

TEST(Data, MoreDataThanTheDeviceHoldsIsEvictedAndComesBack) {
  run_world({.cpus = 0, .devices = 1, .device_memory = 1200}, [](Runtime& runtime) {
    std::vector<Handle<Numbers>> blocks;
    for (int i = 0; i < 10; ++i) runtime.submit(fill(blocks.emplace_back(runtime.create<Numbers>({100})), i));
    runtime.wait();
    for (const auto& block : blocks) runtime.submit(increment(block));
    for (int i = 0; i < 10; ++i) EXPECT_EQ((*runtime.read(blocks[i]))[99], i + 1);
    EXPECT_GE(runtime.statistics().evictions, 14U);
  });
}

TEST(Data, TheProgramsWriteReachesLaterTasksOnADevice) {
  run_world(device_alone, [](Runtime& runtime) {
    const auto x = number(runtime, 1);
    {
      const auto held = runtime.write(x);
      runtime.submit(add(x, x));
      **held += 10;
    }
    EXPECT_EQ(runtime.get(x), 22);
  });
}

TEST(Data, HandlesMayOutliveTheirRuntime) {
  std::vector<int> values(100, 1);
  Handle<Numbers> borrowed;
  Handle<Number> owned;
  run_world({.cpus = 0, .devices = 1, .threads = true}, [&](Runtime& runtime) {
    owned = number(runtime, 1);
    runtime.submit(increment(borrowed = runtime.borrow(std::span{values})));
  });
  EXPECT_THAT(values, Each(2));
  EXPECT_EQ(borrowed.shape().size, 100);
}

}  // namespace
}  // namespace orrery::testing

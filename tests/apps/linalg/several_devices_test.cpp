// One rank with several simulated accelerators that copy to each other directly.

#include <gmock/gmock.h>

#include <map>

#include <orrery/linalg.hpp>

#include "support/codelets.hpp"
#include "support/simulation.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

TEST(SeveralDevices, CopyFromTheNearestThatHasTheData) {
  run_world({.cpus = 0, .devices = 4, .linked_devices = 4}, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({1000});
    runtime.submit(fill(x, 1), {.worker = 0});
    for (const int device : {1, 3, 2}) {
      runtime.prefetch(x, device);
      runtime.wait();
    }
    std::vector<std::pair<int, int>> copies;
    for (const LinkStatistics& link : runtime.statistics().links)
      copies.emplace_back(link.from - 1, link.to - 1);
    EXPECT_THAT(copies, ::testing::UnorderedElementsAre(std::pair{0, 1}, std::pair{1, 3}, std::pair{3, 2}));
  });
}

struct Outcome {
  double seconds = 0;
  /// The share of the tasks that wrote a tile which another device had written last.
  double moved = 0;
};

/// The times are those of tiles of 2048 at 50 TFlop/s, behind links of 50 GB/s.
Outcome factor_on(int count) {
  constexpr std::int64_t order = 512;
  constexpr std::int64_t edge = 16;
  constexpr double scale = 2048.0 / edge;
  constexpr double rate = 50e12 / (scale * scale * scale);
  std::map<const core::Datum*, int> last_writers;
  double tasks = 0;
  double moves = 0;
  SimulatedRank rank{.settings = {.cpus = 0}};
  for (int number = 0; number < count; ++number) {
    devices::SimulatedSpec& gpu = rank.devices.emplace_back(devices::SimulatedSpec{.fabric = 1});
    gpu.hardware.flops_per_second = rate;
    gpu.hardware.link_bytes_per_second = 50e9 / (scale * scale);
    gpu.pace = [&, number](const core::Node& task) {
      int& last =
          last_writers.try_emplace(task.operands[task.operands.size() - 1].datum, number).first->second;
      moves += std::exchange(last, number) != number ? 1 : 0;
      ++tasks;
      return task.flops / rate;
    };
  }
  double seconds = 0;
  simulate({rank}, [&](Runtime& runtime, const Timer& time) {
    TiledMatrix<double> A{runtime, {order, order}, {edge, edge}};
    A.generate([](std::int64_t i, std::int64_t j) { return i == j ? 1.0 : 0.0; });
    seconds = time([&] { linalg::cholesky(A); });
  });
  return {seconds, moves / tasks};
}

TEST(SeveralDevices, KeepTheirTilesAndShareTheWork) {
  const Outcome one = factor_on(1);
  for (const int count : {2, 4, 8}) {
    const Outcome several = factor_on(count);
    std::cout << "simulated, " << count << " devices: speed-up " << one.seconds / several.seconds
              << ", tiles moved " << several.moved << '\n';
    // Eight devices wait for their links, since each reads most of the matrix.
    EXPECT_GT(one.seconds / several.seconds, (count == 8 ? 0.6 : 0.9) * count);
    EXPECT_LT(several.moved, 0.1);
  }
}

}  // namespace
}  // namespace orrery::testing

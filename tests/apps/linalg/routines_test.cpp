#include "apps/linalg/trial.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

class Routine : public ::testing::TestWithParam<int> {
 protected:
  static Routines routines() { return static_cast<Routines>(GetParam()); }
};

/// Each 24 seeds in a row have each type on 1 to 6 ranks.
World world_for(std::uint64_t seed) {
  std::mt19937_64 random{seed};
  World world{
      .ranks = static_cast<int>(1 + seed / 4 % 6), .cpus = static_cast<int>(random() % 3), .seed = seed};
  world.devices = world.cpus == 0 || random() % 3 == 0 ? 1 : 0;
  world.ranks_per_host = random() % 2 == 0 ? world.ranks : 1;
  world.shares_devices = random() % 2 == 0;
  // Some tasks fit, but not the matrices.
  if (world.cpus != 0 && random() % 2 == 0) world.device_memory = 8 << 10;
  world.threads = random() % 8 == 0;
  return world;
}

TEST_P(Routine, PassesLapacksRatiosInAllTypesOnAnyRanksTilesAndViews) {
  for_each_seed(72, [](std::uint64_t seed) {
    run_world(world_for(seed), [&](Runtime& runtime) { check_routines(runtime, routines(), seed, 6); });
  });
}

TEST_P(Routine, PassesThemInTilesThatTheKernelsDivide) {
  for_each_seed(4, [](std::uint64_t seed) {
    run_world({}, [&](Runtime& runtime) { check_routines(runtime, routines(), seed, 50); });
  });
}

TEST_P(Routine, PassesThemOnAGpu) {
  const auto is_cuda = [](const Worker& worker) { return worker.kind == DeviceKind::cuda; };
  if (std::ranges::none_of(Runtime{{.opencl = 0}}.machine().workers, is_cuda))
    GTEST_SKIP() << "there is no GPU";
  for (const int cpus : {0, 2}) {
    Runtime runtime{{.cpus = cpus, .cuda = 1, .opencl = 0}};
    for_each_seed(
        24, [&](std::uint64_t seed) { check_routines(runtime, routines(), seed, seed % 3 == 0 ? 70 : 6); });
  }
}

INSTANTIATE_TEST_SUITE_P(Linalg, Routine, ::testing::Range<int>(0, routine_names.size()),
                         [](const auto& one) { return routine_names.at(one.param); });

}  // namespace
}  // namespace orrery::testing

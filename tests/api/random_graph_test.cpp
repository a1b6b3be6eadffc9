#include <gtest/gtest.h>

#include <array>

#include "support/random_program.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

/// Varies the policy, the window, the memories and the links with the seed.
void check_seeds(World world, int seeds) {
  for_each_seed(seeds, [&](std::uint64_t seed) {
    world.seed = seed;
    world.settings.policy = policy_for(seed);
    world.settings.window = std::array{1, 7, 64, 16384, 16384}[seed % 5];
    world.device_memory = largest_random_task * std::array{1, 2, 1, 100, 3, 1, 100}[seed % 7];
    world.settings.host_memory = std::array<std::optional<std::size_t>, 4>{
        {{}, {}, largest_random_task, 3 * largest_random_task}}[seed / 2 % 4];
    world.linked_devices = static_cast<int>(seed / 3 % 4);
    world.mixed_devices = seed % 11 < 6;
    world.settings.remote_cache =
        std::array<std::optional<std::size_t>, 3>{{{}, 1, 20'000 * world.ranks}}[seed / 4 % 3];
    world.network_device_rate = seed % 2 == 0 ? 1e11 : 0;
    run_world(world, [&](Runtime& runtime) { check_random_program(runtime, seed); });
  });
}

TEST(RandomGraphs, EqualASequentialRunOnThreads) { check_seeds({.cpus = 4, .threads = true}, 40); }

TEST(RandomGraphs, EqualASequentialRunInVirtualTime) { check_seeds({.cpus = 4}, 40); }

TEST(RandomGraphs, EqualASequentialRunOnOneSimulatedDeviceAlone) {
  check_seeds({.cpus = 0, .devices = 1}, 70);
}

TEST(RandomGraphs, EqualASequentialRunOnCoresAndSimulatedDevices) {
  check_seeds({.cpus = 2, .devices = 3}, 70);
}

TEST(RandomGraphs, EqualASequentialRunOnSimulatedDevicesWithThreads) {
  check_seeds({.cpus = 2, .devices = 2, .threads = true}, 30);
}

TEST(RandomGraphs, EqualASequentialRunOverTheReorderingTransport) {
  for (const int ranks : {2, 3, 7}) check_seeds({.ranks = ranks}, 20);
}

TEST(RandomGraphs, EqualASequentialRunOverTheReorderingTransportWithDevices) {
  check_seeds({.ranks = 3, .cpus = 1, .devices = 2}, 35);
}

TEST(RandomGraphs, EqualASequentialRunWithDeviceBuffersOnTheNetwork) {
  check_seeds({.ranks = 4, .cpus = 1, .devices = 1}, 24);
}

TEST(RandomGraphs, EqualASequentialRunOn64RanksWithTheSmallestBudgets) {
  for_each_seed(2, [](std::uint64_t seed) {
    const Settings smallest{.policy = policy_for(seed),
                            .window = 1 + seed % 2 * 15,
                            .host_memory = seed % 3 == 0 ? std::optional{largest_random_task} : std::nullopt,
                            .remote_cache = 1};
    run_world({.ranks = 64, .cpus = 1, .seed = seed, .settings = smallest},
              [&](Runtime& runtime) { check_random_program(runtime, seed); });
  });
}

TEST(RandomGraphs, EqualASequentialRunOverTheReorderingTransportWithThreads) {
  check_seeds({.ranks = 3, .cpus = 2, .devices = 1, .threads = true}, 15);
}

}  // namespace
}  // namespace orrery::testing

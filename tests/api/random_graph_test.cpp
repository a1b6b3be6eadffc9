#include <gtest/gtest.h>

#include <array>
#include <random>

#include "support/random_program.hpp"
#include "support/random_tree.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

/// Varies the policy, the window, the memories and the links with the seed.
void check_seed(World world, std::uint64_t seed) {
  std::mt19937_64 random{~seed};
  const auto any_of = [&](const auto& choices) { return choices[random() % choices.size()]; };
  using Limits = std::vector<std::optional<std::size_t>>;
  world.seed = seed;
  world.settings.policy = policy_for(seed);
  world.settings.window = any_of(std::array{1, 7, 64, 16384, 16384});
  world.device_memory = largest_random_task * any_of(std::array{1, 1, 1, 2, 3, 100, 100});
  world.settings.host_memory = any_of(Limits{{}, {}, largest_random_task, 3 * largest_random_task});
  world.linked_devices = std::max(world.linked_devices, any_of(std::array{0, 0, 2, 3}));
  world.mixed_devices = random() % 2 == 0;
  world.settings.remote_cache = any_of(Limits{{}, 1, 20'000 * world.ranks});
  world.network_device_rate = any_of(std::array{0.0, 1e11});
  world.ranks_per_host = std::max(world.ranks_per_host, any_of(std::array{1, 2, world.ranks}));
  // A batch fails as a whole, and a sequential run cannot know which tasks form one.
  random::Codelets codelets =
      random() % 2 == 0 && !plans_failures(seed) ? random::batched_codelets() : random::Codelets{};
  codelets.may_borrow_from_device = world.devices != 0;
  run_world(world, [&](Runtime& runtime) { check_random_program(runtime, seed, codelets); });
}

void check_seeds(const World& world, int count) {
  for_each_seed(count, [&](std::uint64_t seed) { check_seed(world, seed); });
}

/// The one to run with many seeds.
TEST(RandomGraphs, EqualASequentialRunOnAnyMachine) {
  for_each_seed(200, [](std::uint64_t seed) {
    std::mt19937_64 random{seed << 32};
    World world;
    world.ranks = std::array{1, 1, 1, 2, 2, 2, 3, 5}[random() % 8];
    world.devices = std::array{0, 0, 1, 2, 2}[random() % 5];
    world.cpus = static_cast<int>(random() % 3) + (world.devices == 0 ? 1 : 0);
    world.threads = random() % 16 == 0 && world.ranks <= 2;
    check_seed(world, seed);
  });
}

TEST(RandomTrees, EqualASequentialRunOnAnyMachine) {
  for_each_seed(150, [](std::uint64_t seed) {
    std::mt19937_64 random{seed << 32};
    World world{.ranks = std::array{1, 1, 2, 3, 5}[random() % 5],
                .cpus = 1 + static_cast<int>(random() % 3),
                .devices = std::array{0, 0, 1, 2}[random() % 4],
                .seed = seed,
                .settings = {.policy = policy_for(seed), .window = std::array{3, 64, 16384}[random() % 3]}};
    world.threads = random() % 4 == 0 && world.ranks <= 2;
    if (random() % 8 == 0) world.settings.host_memory = largest_random_task;
    run_world(world, [&](Runtime& runtime) { check_random_trees(runtime, seed); });
  });
}

TEST(RandomGraphs, EqualASequentialRunOnTwoLinkedDevicesWithThreads) {
  check_seeds({.cpus = 0, .devices = 2, .linked_devices = 2, .threads = true}, 15);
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

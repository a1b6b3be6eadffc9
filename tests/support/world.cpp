#include "support/world.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <future>
#include <numeric>
#include <random>

#include "catalogue.hpp"
#include "progress/event_loop.hpp"
#include "progress/thread_driver.hpp"
#include "session.hpp"
#include "transport/simulated_network.hpp"

namespace orrery::testing {
namespace {

/// Large enough that an operation often ends after several that began later.
constexpr double jitter = 8;

mpi::NetworkSpec network_of(const World& world) {
  return {.jitter = jitter,
          .seed = world.seed,
          .device_bytes_per_second = world.network_device_rate,
          .ranks_per_host = world.ranks_per_host};
}

void run_rank(const World& world, int rank, api::Platform platform,
              const std::function<void(Runtime&)>& program) {
  platform.environment = {};
  platform.gpu_identity = world.shares_devices ? 1 : 0;
  for (int device = 0; device < world.devices; ++device) {
    devices::SimulatedSpec spec{.jitter = jitter, .seed = world.seed * 1000 + rank * 10 + device};
    const int scale = world.mixed_devices ? 1 << device : 1;
    spec.hardware.worker.memory = world.device_memory * scale;
    spec.hardware.flops_per_second /= scale;
    spec.hardware.worker.model += std::to_string(scale);
    spec.fabric = device < world.linked_devices ? 1 : 0;
    spec.slot = device;
    spec.refuses_captures = world.refuses_captures;
    platform.simulated_devices.push_back(spec);
  }
  Settings settings = world.settings;
  settings.cpus = world.cpus;
  settings.cuda = 0;
  settings.opencl = 0;
  Runtime runtime{std::make_unique<api::Session>(std::move(platform), settings)};
  program(runtime);
}

void run_on_threads(const World& world, const std::function<void(Runtime&)>& program) {
  core::ThreadDriver clock;
  mpi::SimulatedNetwork network{world.ranks, network_of(world), clock};
  std::vector<std::future<void>> ranks;
  ranks.reserve(world.ranks);
  for (int rank = 0; rank < world.ranks; ++rank) {
    ranks.push_back(std::async(std::launch::async, [&, rank] {
      run_rank(world, rank, {.transport = network.connect(rank)}, program);
    }));
  }
  for (auto& rank : ranks) rank.get();
}

void run_in_virtual_time(const World& world, const std::function<void(Runtime&)>& program) {
  core::EventLoop loop{world.seed};
  mpi::SimulatedNetwork network{world.ranks, network_of(world), loop};
  std::mt19937_64 random{world.seed};
  const auto pace = [&](const core::Node& task) {
    return task.flops / 50e9 + 1e-6 * static_cast<double>(1 + random() % 40);
  };
  loop.run(world.ranks, [&](int rank, std::shared_ptr<core::Driver> driver) {
    run_rank(world, rank, {.transport = network.connect(rank), .driver = std::move(driver), .cpu_pace = pace},
             program);
  });
}

}  // namespace

void run_world(const World& world, const std::function<void(Runtime&)>& program) {
  world.threads ? run_on_threads(world, program) : run_in_virtual_time(world, program);
}

std::string policy_for(std::uint64_t seed) {
  const auto names = policies::policy_names();
  return std::string{names[(seed + (seed - 1) / names.size()) % names.size()]};
}

std::vector<std::uint64_t> seeds(int usual_count) {
  const auto setting = [](const char* name, std::uint64_t usual) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : usual;
  };
  const std::uint64_t share = (usual_count - 1) / setting("TEST_SEED_DIVISOR", 1) + 1;
  std::vector<std::uint64_t> all(setting("TEST_SEEDS", share));
  std::iota(all.begin(), all.end(), setting("TEST_FIRST_SEED", 1));
  return all;
}

void for_each_seed(int usual_count, const std::function<void(std::uint64_t)>& check) {
  for (const std::uint64_t seed : seeds(usual_count)) {
    if (::testing::Test::HasFailure()) return;
    // A trace would not reach the failures of other threads.
    EXPECT_NO_THROW(check(seed));
    EXPECT_FALSE(::testing::Test::HasFailure()) << "with seed " << seed;
  }
}

}  // namespace orrery::testing

#pragma once

#include <gtest/gtest.h>

#include <array>
#include <vector>

#include <orrery/linalg.hpp>

#include "support/world.hpp"

namespace orrery::testing {

constexpr std::int64_t nb = 8;
/// The side of one entry, of one short tile, of one full tile, of a tile and a sliver, and a prime.
constexpr std::array<std::int64_t, 5> awkward_sizes{1, nb - 1, nb, nb + 1, 37};

/// Workers and ranks to run on. The result must not depend on them.
struct TestMachine {
  const char* name;
  World world;
  Distribution distribution;
  /// If not 0, a device has memory for just so many tiles of `nb` by `nb`.
  int device_tiles = 0;
};

inline std::vector<TestMachine> test_machines() {
  return {
      {"Cpus", {}},
      {"CpuThreads", {.threads = true}},
      {"DevicesAlone", {.cpus = 0, .devices = 2}},
      {"CpusAndDeviceOnThreads", {.devices = 1, .threads = true}},
      {"DeviceOfThreeTiles", {.cpus = 0, .devices = 1}, {}, 3},
      {"Grid2x1", {.ranks = 2}, {2, 1}},
      {"Grid1x3", {.ranks = 3}, {1, 3}},
      {"Grid2x2OnThreads", {.ranks = 4, .cpus = 1, .threads = true}, {2, 2}},
      {"Grid5x1", {.ranks = 5, .cpus = 1}, {5, 1}},
      {"Grid2x3WithAnIdleRank", {.ranks = 7, .cpus = 1}, {2, 3}},
      {"Grid2x2OfDevicesOfThreeTiles", {.ranks = 4, .cpus = 0, .devices = 1}, {2, 2}, 3},
      {"Grid2x1WithAWindowOfOne", {.ranks = 2, .settings = {.window = 1}}, {2, 1}},
      {"Grid2x2WithTwoSharedDevices",
       {.ranks = 4, .ranks_per_host = 2, .cpus = 1, .devices = 1, .shares_devices = true},
       {2, 2}},
      {"Grid3x1WithOneSharedDevice",
       {.ranks = 3, .ranks_per_host = 3, .cpus = 1, .devices = 1, .shares_devices = true},
       {3, 1}},
      {"SymmetricOn3", {.ranks = 3, .cpus = 1}, Distribution::symmetric(3)},
      {"SymmetricOn8", {.ranks = 8, .cpus = 1}, Distribution::symmetric(8)},
      {"Balanced2x2", {.ranks = 4, .cpus = 1}, Distribution::balanced({3, 1, 0, 2}, {2, 2})},
      {"CustomPattern", {.ranks = 4, .cpus = 1}, Distribution::custom({{3, 1, 1}, {0, 3, 0}})},
  };
}

class OnEveryMachine : public ::testing::TestWithParam<TestMachine> {
 public:
  static std::string name_of(const ::testing::TestParamInfo<TestMachine>& info) { return info.param.name; }

 protected:
  /// Runs `program<T>(runtime, distribution)` on every rank, for float and then for double.
  template <class Program>
  static void in_both_precisions(const Program& program) {
    run<float>(program);
    run<double>(program);
  }

 private:
  template <class T, class Program>
  static void run(const Program& program) {
    const TestMachine& machine = GetParam();
    World world = machine.world;
    world.seed = sizeof(T);
    if (machine.device_tiles != 0) world.device_memory = machine.device_tiles * nb * nb * sizeof(T);
    run_world(world,
              [&](Runtime& runtime) { program.template operator()<T>(runtime, machine.distribution); });
  }
};

inline std::string refusal(const std::function<void()>& action) { return message_of<UsageError>(action); }

}  // namespace orrery::testing

// How good the policies' schedules are, in virtual time. All the figures that it prints are simulated.

#include <algorithm>
#include <array>
#include <iostream>

#include <gtest/gtest.h>
#include <orrery/linalg.hpp>

#include "catalogue.hpp"
#include "support/simulation.hpp"

namespace orrery::testing {
namespace {

constexpr int tiles = 40;
constexpr int cores = 16;
// The kernels really run, on small tiles. The rates shrink alike, so the times are those of tiles of 1024.
constexpr std::int64_t side = 16;
constexpr double shrinkage = 1024.0 / side;
constexpr double core_rate = 50e9 / (shrinkage * shrinkage * shrinkage);
constexpr double link_rate = 25e9 / (shrinkage * shrinkage);

struct Routine {
  std::string_view name;
  double gpu_speed_up;
  double flops;
  int count;

  double seconds(bool on_gpu) const { return flops / core_rate / (on_gpu ? gpu_speed_up : 1); }
};
constexpr double cube = side * side * side;
/// By falling speed-up.
constexpr std::array routines{Routine{"dgemm", 29, 2 * cube, tiles*(tiles - 1) * (tiles - 2) / 6},
                              Routine{"dsyrk", 26, cube, tiles*(tiles - 1) / 2},
                              Routine{"dtrsm", 11, cube, tiles*(tiles - 1) / 2},
                              Routine{"dpotrf", 2, cube / 3, tiles}};

/// With no dependencies and divisible tasks, the GPUs take what they speed up most until all end together.
double area_bound(int gpus) {
  double on_cores = 0;
  for (const Routine& routine : routines) on_cores += routine.count * routine.seconds(false) / cores;
  double on_gpus = 0;
  for (const Routine& routine : std::span{routines}.first(gpus == 0 ? 0 : routines.size())) {
    const double added = routine.count * routine.seconds(true) / gpus;
    const double removed = routine.count * routine.seconds(false) / cores;
    const double share = std::min(1.0, (on_cores - on_gpus) / (added + removed));
    on_gpus += share * added;
    on_cores -= share * removed;
  }
  return on_cores;
}

double critical_path(int gpus) {
  const auto& [gemm, syrk, trsm, potrf] = routines;
  const bool fast = gpus != 0;
  std::array<std::array<double, tiles>, tiles> done{};
  for (int k = 0; k < tiles; ++k) {
    done[k][k] += potrf.seconds(fast);
    for (int i = k + 1; i < tiles; ++i) {
      done[i][k] = std::max(done[i][k], done[k][k]) + trsm.seconds(fast);
      for (int j = k + 1; j <= i; ++j)
        done[i][j] = std::max({done[i][j], done[i][k], done[j][k]}) + (i == j ? syrk : gemm).seconds(fast);
    }
  }
  return done.back().back();
}

/// A first run, from the host's memory back to it.
double cholesky_seconds(int gpus, std::optional<std::string> policy) {
  devices::SimulatedSpec gpu{.compute_streams = 1, .pace = [](const core::Node& task) {
                               return std::ranges::find(routines, task.name, &Routine::name)->seconds(true);
                             }};
  gpu.hardware.flops_per_second = routines[0].gpu_speed_up * core_rate;
  gpu.hardware.link_bytes_per_second = link_rate;
  const SimulatedRank rank{.settings = {.cpus = cores, .policy = std::move(policy)},
                           .core_flops_per_second = core_rate,
                           .devices = std::vector(gpus, gpu)};
  double seconds = 0;
  simulate({rank}, [&](Runtime& runtime, const Timer& time) {
    TiledMatrix<double> A{runtime, {tiles * side, tiles * side}, {side, side}};
    A.generate([](std::int64_t i, std::int64_t j) { return i == j ? 1.0 : 0.0; });
    seconds = time([&] { linalg::cholesky(A); });
  });
  return seconds;
}

class Schedule : public ::testing::TestWithParam<int> {};

TEST_P(Schedule, OfTheDefaultPolicyIsNearTheBoundAndTheBest) {
  const int gpus = GetParam();
  const double bound = std::max(area_bound(gpus), critical_path(gpus));
  const double seconds = cholesky_seconds(gpus, std::nullopt);
  std::cout << "simulated seconds: area bound " << area_bound(gpus) << ", critical path "
            << critical_path(gpus) << ", default " << seconds << '\n';
  EXPECT_GE(seconds, bound);
  EXPECT_LE(seconds, 1.15 * bound);
  for (const std::string_view name : policies::policy_names()) {
    const double other = cholesky_seconds(gpus, std::string{name});
    std::cout << name << ' ' << other << '\n';
    EXPECT_LE(seconds, 1.03 * other) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Cholesky, Schedule, ::testing::Values(0, 1, 4),
                         [](const auto& test) { return "With" + std::to_string(test.param) + "Gpus"; });

}  // namespace
}  // namespace orrery::testing

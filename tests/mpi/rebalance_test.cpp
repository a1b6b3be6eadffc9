// Moving data by the measured time of its tasks, in virtual time.

#include <gmock/gmock.h>

#include <iostream>
#include <random>

#include "placement/partitioner.hpp"
#include "support/codelets.hpp"
#include "support/simulation.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double core_rate = 1e9;
constexpr Codelet<InOut<Numbers>, double> toil{
    .name = "toil",
    .cpu = [](auto x, double) { ++x[0]; },
    .flops = [](auto, double seconds) { return core_rate * seconds; }};

std::vector<SimulatedRank> ranks_with(const std::vector<int>& cores) {
  std::vector<SimulatedRank> ranks;
  ranks.reserve(cores.size());
  for (const int count : cores)
    ranks.push_back({.settings = {.cpus = count}, .core_flops_per_second = core_rate});
  return ranks;
}

std::vector<Handle<Numbers>> blocks_in_runs(Runtime& runtime, int count, std::int64_t size = 1) {
  std::vector<Handle<Numbers>> made;
  for (int at = 0; at < count; ++at)
    runtime.submit(
        fill(made.emplace_back(runtime.create<Numbers>({size}, {.owner = at * runtime.ranks() / count})), 0));
  return made;
}

TEST(HilbertCurve, GoesFromEachCellToANeighbour) {
  for (const int axes : {1, 2, 3}) {
    std::vector<mpi::Position> cells(1 << 3 * axes);
    for (std::int64_t cell = 0; cell < std::ssize(cells); ++cell) {
      for (int axis = 0; axis < axes; ++axis) cells[cell].push_back(10 * (cell >> 3 * axis & 7));
    }
    const auto order = mpi::along_hilbert_curve(cells);
    for (std::size_t step = 1; step < order.size(); ++step) {
      std::int64_t distance = 0;
      for (int axis = 0; axis < axes; ++axis)
        distance += std::abs(cells[order[step]][axis] - cells[order[step - 1]][axis]);
      ASSERT_EQ(distance, 10) << axes << " axes, step " << step;
    }
  }
}

TEST(CutIntoRuns, IsAsGoodAsTheBestOfAllCuts) {
  for_each_seed(100, [](std::uint64_t seed) {
    std::mt19937_64 random{seed};
    const auto draw = [&] { return 1.0 + static_cast<double>(random() % (random() % 4 == 0 ? 100 : 5)); };
    std::vector<double> weights(1 + random() % 12);
    std::vector<double> capacities(3);
    std::ranges::generate(weights, draw);
    std::ranges::generate(capacities, draw);
    const auto longest = [&](const auto& rank_of) {
      std::array<double, 3> times{};
      for (std::size_t at = 0; at < weights.size(); ++at)
        times.at(rank_of(at)) += weights[at] / capacities[rank_of(at)];
      return std::ranges::max(times);
    };
    double best = HUGE_VAL;
    for (std::size_t first = 0; first <= weights.size(); ++first) {
      for (std::size_t second = first; second <= weights.size(); ++second)
        best = std::min(
            best, longest([&](std::size_t at) { return (at >= first ? 1 : 0) + (at >= second ? 1 : 0); }));
    }
    const std::vector<int> ranks = mpi::cut_into_runs(weights, capacities);
    ASSERT_EQ(ranks.size(), weights.size());
    EXPECT_TRUE(std::ranges::is_sorted(ranks));
    EXPECT_NEAR(longest([&](std::size_t at) { return ranks[at]; }), best, 1e-6 * best);
  });
}

TEST(Rebalance, GivesRanksWorkInProportionToTheirCores) {
  simulate(ranks_with({1, 3}), [](Runtime& runtime, const Timer& time) {
    const auto data = blocks_in_runs(runtime, 24);
    const auto companions = blocks_in_runs(runtime, 24);
    const auto round = [&] {
      for (const auto& x : data) runtime.submit(toil(x, 0.01));
    };
    EXPECT_NEAR(time(round), 0.12, 1e-3);
    const Rebalancing result = runtime.rebalance({data, companions});
    EXPECT_NEAR(result.imbalance_before, 2, 0.01);
    EXPECT_NEAR(result.imbalance_after, 1, 0.01);
    EXPECT_EQ(result.moved, 12);
    EXPECT_NEAR(time(round), 0.06, 1e-3);
    EXPECT_EQ(runtime.rebalance({data, companions}).moved, 0);
    for (std::size_t at = 0; at < data.size(); ++at) {
      EXPECT_EQ(data[at].owner(), companions[at].owner());
      EXPECT_THAT(contents(runtime, data[at]), ElementsAre(2));
    }
  });
}

TEST(Rebalance, MovesLargeDataOnlyOnceThatWouldHavePaid) {
  simulate(ranks_with({1, 1}), [](Runtime& runtime, const Timer&) {
    const auto data = blocks_in_runs(runtime, 4, 1 << 20);
    int rounds = 0;
    do {
      for (const auto& x : std::span{data}.first(2)) runtime.submit(toil(x, 1e-4));
    } while (++rounds < 100 && runtime.rebalance(data).moved == 0);
    EXPECT_GT(rounds, 3);
    EXPECT_LT(rounds, 30);
  });
}

TEST(Rebalance, CountsTheTimeOfChildren) {
  simulate(ranks_with({1, 1}), [](Runtime& runtime, const Timer&) {
    const auto data = blocks_in_runs(runtime, 4);
    const auto parent = [&](auto) {
      const auto own = runtime.create<Numbers>({1});
      runtime.submit(fill(own, 0));
      runtime.submit(toil(own, 0.1));
    };
    for (const auto& x : std::span{data}.first(2)) runtime.submit(task("parent", parent, InOut{x}));
    runtime.rebalance(data);
    EXPECT_NE(data[0].owner(), data[1].owner());
  });
}

TEST(Rebalance, RefusesDataWithNoOwnerAndUnequalSets) {
  for (const int ranks : {1, 2}) {
    run_world({.ranks = ranks}, [](Runtime& runtime) {
      EXPECT_THAT(message_of<UsageError>([&] { runtime.rebalance(std::array{number(runtime, 1)}); }),
                  HasSubstr("needs data with an owner"));
      EXPECT_THAT(message_of<UsageError>(
                      [&] { runtime.rebalance({blocks_in_runs(runtime, 2), blocks_in_runs(runtime, 3)}); }),
                  HasSubstr("equally long"));
    });
  }
}

/// The work of a field with halos contracts into a corner, by that share of its side. Returns the time over
/// that of a perfect balance.
double run_drifting_load(bool rebalances, double contraction = 0.6) {
  using Grid = Matrix<int>;
  static constexpr Codelet<In<Grid>, Out<Grid>, double> advance{
      .name = "advance",
      .cpu = [](auto, auto, double) {},
      .flops = [](auto, auto, double seconds) { return core_rate * seconds; }};
  constexpr int ranks = 16;
  constexpr int side = 16;
  constexpr int steps = 24;
  double ratio = 0;
  simulate(ranks_with(std::vector(ranks, 1)), [&](Runtime& runtime, const Timer& time) {
    Split how{.axes = {{.parts = side, .halo = 1}, {.parts = side, .halo = 1}}, .corners = false};
    for (int part = 0; part < side * side; ++part)
      how.owners.push_back(part % side / 4 + part / side / 4 * 4);
    const auto field = [&] {
      const auto whole = runtime.create<Grid>({2 * side, 2 * side}, {.owner = 0});
      auto parts = runtime.scatter(whole, how);
      for (const auto& part : parts) runtime.submit(task("start", [](auto) {}, Out{part}));
      return parts;
    };
    auto now = field();
    auto next = field();
    const double seconds = time([&] {
      for (int step = 0; step < steps; ++step) {
        // A step has a second of work in all, spread evenly over a square of this side.
        const double reach = side * (1 - contraction * step / steps);
        const auto share = [&](int position) { return std::clamp(reach - position, 0.0, 1.0) / reach; };
        for (int part = 0; part < side * side; ++part)
          runtime.submit(advance(now[part], next[part], share(part % side) * share(part / side)));
        std::swap(now, next);
        if (rebalances) runtime.rebalance({now, next});
      }
    });
    ratio = seconds / steps * ranks;
  });
  return ratio;
}

TEST(Rebalance, FollowsADriftingLoad) {
  const double fixed = run_drifting_load(false);
  const double rebalanced = run_drifting_load(true);
  std::cout << "simulated, 16 ranks, over a perfect balance: " << fixed << " with fixed owners, "
            << rebalanced << " rebalanced\n";
  EXPECT_LT(rebalanced, 1.2);
  EXPECT_GT(fixed, 2 * rebalanced);
}

TEST(Rebalance, AnEvenLoadNeedsNoneSinceNoRankRunsAheadOfItsNeighbours) {
  EXPECT_LT(run_drifting_load(false, 0), 1.02);
}

}  // namespace
}  // namespace orrery::testing

// Which distribution and which tile are chosen.

#include <gmock/gmock.h>

#include <orrery/linalg.hpp>

#include "support/world.hpp"

namespace orrery::testing {
namespace {

using linalg::Algorithm;
using ::testing::HasSubstr;
using Kind = Distribution::Kind;

Distribution choose(Runtime& runtime, Algorithm algorithm, const linalg::DistributionWish& wish = {}) {
  return linalg::choose_distribution<double>(runtime, algorithm, 2000, 100, wish);
}

TEST(ChosenDistribution, OnEqualRanksIsSymmetricOnlyWhereThatSparesMessages) {
  for (const int ranks : {1, 2, 3, 4, 6, 8}) {
    run_world({.ranks = ranks, .cpus = 1}, [&](Runtime& runtime) {
      const Kind otherwise = ranks == 1 ? Kind::cyclic : Kind::balanced;
      EXPECT_EQ(choose(runtime, Algorithm::cholesky).kind(),
                ranks > 2 && ranks != 4 ? Kind::symmetric : otherwise);
      EXPECT_EQ(choose(runtime, Algorithm::gemm).kind(), Kind::cyclic);
      EXPECT_EQ(choose(runtime, Algorithm::gemm).ranks(), ranks);
    });
  }
}

TEST(ChosenDistribution, GivesSixteenEqualRanksMuchTheSameShareOfACholesky) {
  run_world({.ranks = 16, .cpus = 1}, [](Runtime& runtime) {
    TiledMatrix<double> A{
        runtime, {35, 35}, {1, 1}, linalg::choose_distribution<double>(runtime, Algorithm::cholesky, 35, 1)};
    double flops = 0;
    for (const auto [i, j] : A.owned_tiles(Tiles::lower))
      flops += static_cast<double>(i == j ? j : 2 * j + 1);
    EXPECT_LT(flops, 1.03 * 35 * 35 * 35 / 3 / 16);
  });
}

TEST(ChosenTile, OfAProductIsLargeAndGivesEachRankAsManyAndEachCoreSeveral) {
  run_world({.ranks = 6, .cpus = 2}, [](Runtime& runtime) {
    for (const std::int64_t n : {3000, 8192, 20000}) {
      const std::int64_t tile = linalg::choose_gemm_tile(runtime, {n, n});
      const std::int64_t side = (n - 1) / tile + 1;
      EXPECT_EQ(side % 6, 0) << n;
      EXPECT_GE(side * side, 4 * 12) << n;
      EXPECT_GE(tile, linalg::choose_tile(runtime, n)) << n;
    }
  });
}

TEST(ChosenDistribution, FollowsAWishOrRefusesIt) {
  run_world({.ranks = 3, .cpus = 1}, [](Runtime& runtime) {
    for (const Kind kind : {Kind::cyclic, Kind::symmetric, Kind::balanced})
      EXPECT_EQ(choose(runtime, Algorithm::gemm, {kind}).kind(), kind);
    EXPECT_EQ(choose(runtime, Algorithm::cholesky, {.grid = BlockCyclic{1, 3}}).kind(), Kind::cyclic);
    EXPECT_EQ(choose(runtime, Algorithm::cholesky, {Kind::balanced, BlockCyclic{1, 2}}).grid()->q, 2);

    const auto wishing = [&](const linalg::DistributionWish& wish) {
      return message_of<UsageError>([&] { choose(runtime, Algorithm::cholesky, wish); });
    };
    EXPECT_THAT(wishing({Kind::symmetric, BlockCyclic{3, 1}}), HasSubstr("has no grid"));
    EXPECT_THAT(wishing({Kind::balanced, BlockCyclic{2, 2}}), HasSubstr("does not fit 3 ranks"));
    EXPECT_THAT(wishing({Kind::custom}), HasSubstr("needs a pattern"));
  });
}

}  // namespace
}  // namespace orrery::testing

// Which rank owns which tile.

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include <orrery/distribution.hpp>

#include "machines.hpp"

namespace orrery::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using Values = std::vector<double>;

constexpr std::array symmetric_counts{1, 2, 3, 6, 8, 10, 15, 18, 21, 28, 32, 36};

Values shares(Values amounts) {
  const double total = std::reduce(amounts.begin(), amounts.end());
  for (double& amount : amounts) amount /= total;
  return amounts;
}

Values tile_counts(const Distribution& distribution, Size tiles) {
  Values counts(distribution.ranks());
  for (std::int64_t i = 0; i < tiles.rows; ++i) {
    for (std::int64_t j = 0; j < tiles.cols; ++j) ++counts.at(distribution.owner({i, j}));
  }
  return counts;
}

/// Adds up the tasks of the factorisation.
Values cholesky_flops(const Distribution& distribution, std::int64_t n, std::int64_t tile) {
  const auto side = [&](std::int64_t i) { return static_cast<double>(std::min(tile, n - i * tile)); };
  Values flops(distribution.ranks());
  for (std::int64_t i = 0; i * tile < n; ++i) {
    for (std::int64_t j = 0; j <= i; ++j) {
      for (std::int64_t k = 0; k <= j; ++k) {
        const double factor = k < j ? (i > j ? 2 : 1) : (i > j ? 1 : 1.0 / 3);
        flops.at(distribution.owner({i, j})) += factor * side(i) * side(j) * side(k);
      }
    }
  }
  return flops;
}

/// The time of the last rank to finish, over that of a perfect division.
double imbalance(const Values& work, const Values& speeds) {
  const Values had = shares(work);
  const Values due = shares(speeds);
  double worst = 0;
  for (std::size_t rank = 0; rank < had.size(); ++rank) worst = std::max(worst, had[rank] / due[rank]);
  return worst;
}

TEST(CyclicPattern, NumbersItsGridRowByRowAndNeedsAPossibleOne) {
  const Distribution cyclic = BlockCyclic{2, 3};
  EXPECT_EQ(cyclic.owner({5, 7}), 4);
  EXPECT_EQ(cyclic.ranks(), 6);
  EXPECT_THAT(refusal([] { Distribution(0, 1); }), HasSubstr("no 0 x 1 grid"));
  EXPECT_THAT(refusal([] { Distribution(65536, 65536); }), HasSubstr("no 65536 x 65536 grid"));
}

TEST(CustomPattern, RepeatsAndMustBeARectangleOfRanks) {
  const Distribution custom = Distribution::custom({{0, 1, 1}, {4, 0, 2}});
  EXPECT_EQ(custom.owner({3, 3}), 4);
  EXPECT_EQ(custom.owner({2, 5}), 1);
  EXPECT_EQ(custom.ranks(), 5);
  EXPECT_THAT(refusal([] { Distribution::custom({}); }), HasSubstr("at least one entry"));
  EXPECT_THAT(refusal([] { Distribution::custom({{0, 1}, {0}}); }), HasSubstr("rows of one length"));
  EXPECT_THAT(refusal([] { Distribution::custom({{0, -1}}); }), HasSubstr("no rank -1"));
}

TEST(SymmetricPattern, ExistsForSomeCountsAndOthersAreToldTheNearest) {
  for (int ranks = -1; ranks <= symmetric_counts.back(); ++ranks)
    EXPECT_EQ(Distribution::has_symmetric(ranks), std::ranges::count(symmetric_counts, ranks) == 1) << ranks;
  EXPECT_THAT(refusal([] { Distribution::symmetric(16); }), HasSubstr("are 15 and 18"));
  EXPECT_THAT(refusal([] { Distribution::symmetric(0); }), HasSubstr("at least one rank"));
}

TEST(SymmetricPattern, GivesAllRanksTheSameTilesAndMuchTheSameWork) {
  for (const int ranks : symmetric_counts) {
    const Distribution symmetric = Distribution::symmetric(ranks);
    ASSERT_EQ(symmetric.ranks(), ranks);
    const Values counts = tile_counts(symmetric, symmetric.period());
    EXPECT_THAT(counts, Each(counts.front())) << ranks;
    EXPECT_LT(imbalance(cholesky_flops(symmetric, 144, 1), Values(ranks, 1)), 1.15) << ranks;
  }
}

TEST(SymmetricPattern, PutsARowOnTheRanksOfItsColumn) {
  for (const int ranks : symmetric_counts) {
    const Distribution symmetric = Distribution::symmetric(ranks);
    for (std::int64_t i = 0; i < symmetric.period().cols; ++i) {
      std::set<int> row;
      std::set<int> col;
      for (std::int64_t j = 0; j < symmetric.period().cols; ++j) {
        row.insert(symmetric.owner({i, j}));
        col.insert(symmetric.owner({j, i}));
      }
      EXPECT_EQ(row, col) << ranks;
    }
  }
}

TEST(BalancedPattern, DealsTilesInProportionToSpeed) {
  const Values speeds{12, 4, 1, 7, 7, 2.5};
  for (const BlockCyclic grid : {BlockCyclic{6, 1}, {3, 2}, {2, 3}, {1, 6}}) {
    const Distribution balanced = Distribution::balanced(speeds, grid);
    EXPECT_THAT(shares(tile_counts(balanced, {300, 300})), Pointwise(DoubleNear(2.0 / 300), shares(speeds)));
    EXPECT_LT(imbalance(tile_counts(balanced, {30, 30}), speeds), 1.15);
  }
}

TEST(BalancedPattern, IsCyclicForEqualSpeeds) {
  const Distribution balanced = Distribution::balanced(Values(6, 1e308), {3, 2});
  for (std::int64_t i = 0; i < 600; ++i)
    ASSERT_EQ(balanced.owner({i, i / 2}), (BlockCyclic{3, 2}.owner({i, i / 2})));
}

TEST(BalancedPattern, GivesNothingToARankThatWouldKeepTheOthersWaiting) {
  EXPECT_THAT(tile_counts(Distribution::balanced({1, 100}, {2, 1}), {90, 1}), ElementsAre(0, 90));
  const Values speeds{0, 0, 0, 1};
  for (const Distribution& balanced :
       {Distribution::balanced(speeds, {2, 2}), Distribution::balanced_for_cholesky(speeds, {2, 2}, 9, 1)})
    EXPECT_THAT(tile_counts(balanced, {300, 300}), ElementsAre(0, 0, 0, 90000));
}

TEST(BalancedPattern, SharesTheWorkOfACholeskyOfFewTiles) {
  const auto imbalance_of = [](const Values& speeds, BlockCyclic grid, std::int64_t n) {
    return imbalance(cholesky_flops(Distribution::balanced_for_cholesky(speeds, grid, n, 10), n, 10), speeds);
  };
  for (std::int64_t n = 200; n <= 400; n += 7) {
    EXPECT_LT(imbalance_of({12, 4}, {2, 1}, n), 1.01) << n;
    EXPECT_LT(imbalance_of({1, 100}, {2, 1}, n), 1.01) << n;
    EXPECT_LT(imbalance_of({12, 4, 1, 7, 7, 2.5}, {3, 2}, n), 1.08) << n;
  }
  EXPECT_LT(imbalance_of({12, 4}, {2, 1}, 3001), 1.02);
}

TEST(BalancedPattern, NeedsAUsableSpeedForEachRank) {
  EXPECT_THAT(refusal([] { Distribution::balanced({1, 2, 3}, {2, 2}); }), HasSubstr("needs 4 speeds, not 3"));
  for (const double speed : {0.0, -1.0, HUGE_VAL, std::nan("")})
    EXPECT_THAT(refusal([&] { Distribution::balanced({0, speed}, {2, 1}); }), HasSubstr("the speeds must"));
  EXPECT_THAT(refusal([] { Distribution::balanced_for_cholesky({1}, {}, 5, 0); }), HasSubstr("tiles of 0"));
}

}  // namespace
}  // namespace orrery::testing

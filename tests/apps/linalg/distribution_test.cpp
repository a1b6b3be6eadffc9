// What the algorithms cost across ranks, in messages and in memory.

#include <gtest/gtest.h>

#include <orrery/linalg.hpp>

#include "support/world.hpp"

namespace orrery::testing {
namespace {

using linalg::Op;

double twice_the_identity(std::int64_t i, std::int64_t j) { return i == j ? 2 : 0; }

std::uint64_t messages_of_all_ranks(Runtime& runtime) {
  std::uint64_t messages = runtime.statistics().messages_sent;
  runtime.all_reduce(std::span{&messages, 1});
  return messages;
}

std::uint64_t messages_for_48_tiles(const Distribution& distribution) {
  std::uint64_t messages = 0;
  run_world({.ranks = distribution.ranks(), .cpus = 1}, [&](Runtime& runtime) {
    TiledMatrix<double> A{runtime, {96, 96}, {2, 2}, distribution};
    A.generate(twice_the_identity, Tiles::lower);
    linalg::cholesky(A);
    runtime.wait();
    messages = messages_of_all_ranks(runtime);
  });
  return messages;
}

struct Traffic {
  BlockCyclic grid;
  std::uint64_t messages;
};

using CholeskyOf48Tiles = ::testing::TestWithParam<Traffic>;

TEST_P(CholeskyOf48Tiles, SendsEachTileOnceToEachRankThatReadsIt) {
  EXPECT_EQ(messages_for_48_tiles(GetParam().grid), GetParam().messages);
}

INSTANTIATE_TEST_SUITE_P(Linalg, CholeskyOf48Tiles,
                         ::testing::Values(Traffic{{2, 1}, 1128}, Traffic{{3, 1}, 2209},
                                           Traffic{{2, 2}, 2256}, Traffic{{3, 2}, 3337},
                                           Traffic{{4, 2}, 4372}, Traffic{{5, 2}, 5362},
                                           Traffic{{4, 4}, 6488}),
                         [](const auto& test) {
                           return "Grid" + std::to_string(test.param.grid.p) + "x" +
                                  std::to_string(test.param.grid.q);
                         });

TEST(SymmetricTraffic, IsExactWhereFurtherRanksTakeTheDiagonal) {
  EXPECT_EQ(messages_for_48_tiles(Distribution::symmetric(2)), 1175);
  EXPECT_EQ(messages_for_48_tiles(Distribution::symmetric(8)), 3518);
}

TEST(SymmetricTraffic, HardlyDependsOnHowTheDiagonalRotates) {
  for (const auto& [ranks, messages] : {std::pair{3, 1174.0}, {6, 2346.0}, {10, 3514.0}})
    EXPECT_NEAR(messages_for_48_tiles(Distribution::symmetric(ranks)), messages, messages / 100) << ranks;
}

TEST(BalancedTraffic, GrowsWithTheSidesOfTheGridAndNotWithItsRanks) {
  const auto balanced = Distribution::balanced_for_cholesky({1, 2, 3, 1, 2, 3, 3, 2, 1}, {3, 3}, 96, 2);
  // Its row and its column of tiles have three ranks each, and it is on one of them.
  EXPECT_LE(messages_for_48_tiles(balanced), 48 * 49 / 2 * 5);
}

TEST(GemmTraffic, IsEachTileOnceAlongItsRowOrColumnOfTheGrid) {
  run_world({.ranks = 6, .cpus = 1}, [](Runtime& runtime) {
    const auto make = [&] { return TiledMatrix<double>{runtime, {12, 12}, {2, 2}, {2, 3}}; };
    auto A = make();
    auto B = make();
    auto C = make();
    A.generate(twice_the_identity);
    B.generate(twice_the_identity);
    linalg::gemm<double>(1, A, Op::none, B, Op::none, 0, C);
    runtime.wait();
    EXPECT_EQ(messages_of_all_ranks(runtime), 36 * (3 - 1) + 36 * (2 - 1));
  });
}

TEST(SolveTraffic, LeavesTheFactorInPlaceForOneRightHandSide) {
  run_world({.ranks = 4, .cpus = 1}, [](Runtime& runtime) {
    constexpr std::int64_t tile = 64;
    TiledMatrix<double> L{runtime, {4 * tile, 4 * tile}, {tile, tile}, {2, 2}};
    TiledMatrix<double> B{runtime, {4 * tile, 1}, {tile, tile}, {2, 2}};
    L.generate(twice_the_identity, Tiles::lower);
    B.generate(twice_the_identity);
    linalg::cholesky_solve(L, B);
    runtime.wait();
    EXPECT_LT(runtime.statistics().bytes_sent, tile * tile * sizeof(double));
  });
}

// These matrices take 64 MiB, since the runtime may keep 8 MiB of copies however small the problem. Each of
// the four ranks owns a quarter, and reads at least another quarter.

constexpr std::uint64_t matrix_bytes = 64 << 20;

TEST(PeakMemory, OfCholeskyIsUnderHalfOfTheTriangleOnEachOfFourRanks) {
  run_world({.ranks = 4, .cpus = 1}, [](Runtime& runtime) {
    TiledMatrix<double> A{runtime, {4096, 4096}, {128, 128}, {2, 2}};
    A.generate(twice_the_identity, Tiles::lower);
    linalg::cholesky(A);
    runtime.wait();
    EXPECT_GT(runtime.statistics().peak_host_bytes, matrix_bytes / 4);
    EXPECT_LT(runtime.statistics().peak_host_bytes, matrix_bytes / 2);
  });
}

TEST(PeakMemory, OfGemmIsUnderThreeQuartersOfOneFactorOnEachOfFourRanks) {
  run_world({.ranks = 4, .cpus = 1}, [](Runtime& runtime) {
    TiledMatrix<double> A{runtime, {512, 16384}, {128, 128}, {2, 2}};
    TiledMatrix<double> B{runtime, {16384, 512}, {128, 128}, {2, 2}};
    TiledMatrix<double> C{runtime, {512, 512}, {128, 128}, {2, 2}};
    A.generate(twice_the_identity);
    B.generate(twice_the_identity);
    linalg::gemm<double>(1, A, Op::none, B, Op::none, 0, C);
    runtime.wait();
    EXPECT_GT(runtime.statistics().peak_host_bytes, matrix_bytes / 2);
    EXPECT_LT(runtime.statistics().peak_host_bytes, matrix_bytes * 3 / 4);
  });
}

}  // namespace
}  // namespace orrery::testing

#include <gmock/gmock.h>

#include <limits>

#include "apps/linalg/machines.hpp"
#include "apps/linalg/not_positive_definite.hpp"
#include "apps/linalg/reference.hpp"

namespace orrery::testing {
namespace {

using Cholesky = OnEveryMachine;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

TEST_P(Cholesky, EqualsTheReferenceWithNoTilesAboveTheDiagonal) {
  in_both_precisions([]<class T>(Runtime& runtime, const Distribution& distribution) {
    for (const std::int64_t n : awkward_sizes) {
      const Dense input = positive_definite_matrix(n);
      auto A = tiled<T>(runtime, input, {nb, nb}, distribution, Tiles::lower);
      linalg::cholesky(A);
      runtime.wait();
      EXPECT_TRUE(agrees(A, reference_cholesky(input), n, Tiles::lower));
    }
  });
}

TEST(CholeskyOnThreeRanks, IsRightUnderEveryPolicyWithCoresDevicesOrBoth) {
  constexpr std::int64_t n = 5 * nb + 3;
  const Dense input = positive_definite_matrix(n);
  const Dense expected = reference_cholesky(input);
  for (const auto& [cpus, devices] : {std::pair{2, 0}, {0, 2}, {2, 1}}) {
    for_each_seed(
        12, [&, world = World{.ranks = 3, .cpus = cpus, .devices = devices}](std::uint64_t seed) mutable {
          world.seed = seed;
          world.settings.policy = policy_for(seed);
          run_world(world, [&](Runtime& runtime) {
            auto A = tiled<double>(runtime, input, {nb, nb}, {3, 1}, Tiles::lower);
            linalg::cholesky(A);
            runtime.wait();
            EXPECT_TRUE(agrees(A, expected, n, Tiles::lower));
          });
        });
  }
}

TEST(CholeskyOnASmallDevice, IsRightAndCopiesLessThanATileForEachTask) {
  constexpr std::int64_t tiles = 14;
  constexpr std::int64_t n = tiles * nb - 3;
  constexpr std::size_t tile_bytes = nb * nb * sizeof(double);
  const Dense input = positive_definite_matrix(n);
  const Dense expected = reference_cholesky(input);
  for (const std::size_t room : {3, 12, 34}) {
    run_world({.cpus = 0, .devices = 1, .device_memory = room * tile_bytes}, [&](Runtime& runtime) {
      auto A = tiled<double>(runtime, input, {nb, nb}, {}, Tiles::lower);
      linalg::cholesky(A);
      runtime.wait();
      EXPECT_TRUE(agrees(A, expected, n, Tiles::lower));
      if (room < 34) return;
      const Statistics traffic = runtime.statistics();
      EXPECT_LT(traffic.bytes_to_devices + traffic.bytes_from_devices,
                tile_bytes * tiles * (tiles + 1) * (tiles + 2) / 6);
    });
  }
}

TEST_P(Cholesky, NeitherReadsNorWritesTheUpperTriangle) {
  in_both_precisions([]<class T>(Runtime& runtime, const Distribution& distribution) {
    constexpr std::int64_t n = 3 * nb + 2;
    // A NaN spreads if it is read, and a number shows an update.
    for (const double above : {not_a_number, 7.0}) {
      Dense input = positive_definite_matrix(n);
      for (std::int64_t j = 0; j < n; ++j) {
        for (std::int64_t i = 0; i < j; ++i) input(i, j) = above;
      }
      auto A = tiled<T>(runtime, input, {nb, nb}, distribution);
      linalg::cholesky(A);
      runtime.wait();
      EXPECT_TRUE(agrees(A, reference_cholesky(input), n));
    }
  });
}

TEST_P(Cholesky, SolvesForFewAndManyRightHandSidesWithNoWaitBetween) {
  in_both_precisions([]<class T>(Runtime& runtime, const Distribution& distribution) {
    for (const std::int64_t n : awkward_sizes) {
      const Dense input = positive_definite_matrix(n);
      auto A = tiled<T>(runtime, input, {nb, nb}, distribution, Tiles::lower);
      // Few right-hand sides travel to the factor; for many, the factor travels.
      const Dense few = random_matrix({n, 3}, 2);
      const Dense many = random_matrix({n, 2 * nb + 1}, 3);
      auto X = tiled<T>(runtime, few, {nb, 2}, distribution);
      auto Y = tiled<T>(runtime, many, {nb, nb}, distribution);
      linalg::cholesky(A);
      linalg::cholesky_solve(A, X);
      linalg::cholesky_solve(A, Y);
      runtime.wait();
      const Dense L = reference_cholesky(input);
      EXPECT_TRUE(agrees(X, reference_solve(L, few), n));
      EXPECT_TRUE(agrees(Y, reference_solve(L, many), n));
      EXPECT_TRUE(agrees(A, L, n, Tiles::lower));
    }
  });
}

TEST_P(Cholesky, NamesTheSameMinorOnAllRanksAndThenWorksAgain) {
  in_both_precisions([]<class T>(Runtime& runtime, const Distribution& distribution) {
    for (const std::int64_t minor : {std::int64_t{1}, nb, nb + 1, 3 * nb + 2})
      expect_failure_and_recovery<T>(runtime, distribution, 3 * nb + 2, nb, minor, -1);
  });
}

TEST_P(Cholesky, RefusesANanPivot) {
  in_both_precisions([]<class T>(Runtime& runtime, const Distribution& distribution) {
    expect_failure_and_recovery<T>(runtime, distribution, 3 * nb, nb, nb + 3, not_a_number);
  });
}

INSTANTIATE_TEST_SUITE_P(Linalg, Cholesky, ::testing::ValuesIn(test_machines()), OnEveryMachine::name_of);

TEST(CholeskyTiles, MayBeOfOneEntryOrLargerThanTheMatrixOrWiderThanTheSolvesBlocks) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    for (const auto [n, tile] :
         {Size{11, 1}, Size{11, std::numeric_limits<std::int64_t>::max()}, Size{211, 97}}) {
      const Dense input = positive_definite_matrix(n);
      auto A = tiled<double>(runtime, input, {tile, tile}, {2, 1});
      linalg::cholesky(A);
      runtime.wait();
      EXPECT_TRUE(agrees(A, reference_cholesky(input), n));
    }
  });
}

TEST(CholeskyOrder, DoesNotChangeTheSolution) {
  const Dense input = positive_definite_matrix(37);
  const Dense rhs = random_matrix({37, 2}, 2);
  const Dense solution = reference_solve(reference_cholesky(input), rhs);
  for_each_seed(5, [&](std::uint64_t seed) {
    const World world{
        .ranks = 4, .cpus = 1, .devices = 1, .device_memory = 4 * nb * nb * sizeof(double), .seed = seed};
    run_world(world, [&](Runtime& runtime) {
      auto A = tiled<double>(runtime, input, {nb, nb}, {2, 2}, Tiles::lower);
      auto X = tiled<double>(runtime, rhs, {nb, nb}, {1, 3});
      linalg::cholesky(A);
      linalg::cholesky_solve(A, X);
      runtime.wait();
      EXPECT_TRUE(agrees(X, solution, 37));
    });
  });
}

TEST(FailedMinor, IsEmptyForAnotherTasksError) {
  EXPECT_EQ(linalg::failed_minor(TaskError{{.codelet = "mine", .code = 3}}), std::nullopt);
}

}  // namespace
}  // namespace orrery::testing

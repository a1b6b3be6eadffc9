// Ranks that share a GPU leave linear algebra to one of them.

#include <gmock/gmock.h>

#include "apps/linalg/reference.hpp"
#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

const World four_on_a_gpu{.ranks = 4, .ranks_per_host = 4, .cpus = 0, .devices = 1, .shares_devices = true};

TEST(SharedGpu, OneRankRunsAllTasksOnTheOthersTilesAndLeavesThemWithTheirOwners) {
  constexpr std::int64_t n = 128;
  const Dense input = positive_definite_matrix(n);
  run_world(four_on_a_gpu, [&](Runtime& runtime) {
    EXPECT_THAT(runtime.machine().gpu_drivers, ::testing::ElementsAre(0, 0, 0, 0));
    auto A = tiled<double>(runtime, input, {32, 32}, {2, 2}, Tiles::lower);
    linalg::cholesky(A);
    runtime.wait();
    EXPECT_EQ(tasks_run(runtime), runtime.rank() == 0 ? 20U : 0U);
    EXPECT_GT(runtime.statistics().bytes_shared, 0U);
    EXPECT_EQ(runtime.statistics().peak_host_bytes,
              A.owned_tiles(Tiles::lower).size() * 32 * 32 * sizeof(double));
    EXPECT_EQ(A.owner({3, 1}), 3);
    EXPECT_TRUE(agrees(A, reference_cholesky(input), n, Tiles::lower));
  });
}

TEST(SharedGpu, AProductCuresAPoisonedResultThatItDoesNotRead) {
  const Dense input = random_matrix({16, 16}, 1);
  run_world(four_on_a_gpu, [&](Runtime& runtime) {
    const auto A = tiled<double>(runtime, input, {8, 8}, {2, 2});
    auto C = tiled<double>(runtime, input, {8, 8}, {2, 2});
    constexpr Codelet<Out<Matrix<double>>> spoil{.cpu = [](auto) { throw KernelError{"no luck", 1}; }};
    runtime.submit(spoil(C(1, 1)));
    EXPECT_THROW(runtime.wait(), TaskError);
    linalg::gemm<double>(1, A, linalg::Op::none, A, linalg::Op::none, 0, C);
    runtime.wait();
    EXPECT_TRUE(agrees(C, reference_gemm(1, input, linalg::Op::none, input, linalg::Op::none, 0, input), 16));
  });
}

TEST(SharedGpu, WithoutSharedMemoryOnlyTheDriversAreGivenTiles) {
  World world = four_on_a_gpu;
  world.ranks_per_host = 2;
  world.settings.shared_memory = 0;
  run_world(world, [](Runtime& runtime) {
    const Distribution chosen = linalg::choose_distribution<double>(runtime, linalg::Algorithm::gemm, 64, 8);
    EXPECT_THAT((std::array{chosen.owner({0, 0}), chosen.owner({1, 0}), chosen.owner({2, 1})}),
                ::testing::ElementsAre(0, 2, 0));
  });
}

}  // namespace
}  // namespace orrery::testing

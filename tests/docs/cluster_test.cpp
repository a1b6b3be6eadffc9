// These run alone, and under mpirun.

#include <array>
#include <utility>

#include <orrery/linalg.hpp>
#include <orrery/resumable.hpp>
#include <orrery/scalapack.hpp>

#include "docs/fixture.hpp"

namespace orrery::testing {
namespace {

using ListingsOnRanks = Listings;

constexpr Codelet<InOut<Doubles>> refine{.name = "refine", .cpu = [](auto v) { ++v[0]; }};

TEST_F(ListingsOnRanks, OwnersPlacementAndCollectives) {
#include "clusters/1.inc"
#include "clusters/2.inc"
  const std::array pieces{a, b};
#include "clusters/3.inc"
#include "clusters/4.inc"
  EXPECT_EQ(contents(rt, b)[0], 2);
  EXPECT_EQ(counts[1], 2 * rt.ranks());
  EXPECT_EQ(std::ssize(hosts), rt.ranks());
}

TEST_F(ListingsOnRanks, Checkpoints) {
  Runtime rt{mpi::world()};
  std::filesystem::current_path(rt.all_gather(folder.path().string()).front());
  for (const int steps : {150, 300}) {
    const std::vector blocks{filled(rt, 0, {.owner = 0}), filled(rt, 0, {.owner = rt.ranks() - 1})};
    int submitted = 0;
    const auto submit_step = [&](int /*step*/) {
      ++submitted;
      for (const auto& block : blocks) rt.submit(refine(block));
    };
#include "checkpoints/1.inc"
    EXPECT_EQ(submitted, steps == 150 ? 150 : 200);
    EXPECT_EQ(contents(rt, blocks[1])[0], steps);
    if (steps == 150) continue;

    std::optional<Milestone> milestone;
    const auto clock_says_so = [&] { return rt.rank() == 0 && step == 302 ? 1 : 0; };
    while (step < 304) {
#include "checkpoints/2.inc"
    }
    checkpoints.finish();
    EXPECT_EQ(checkpoints.restore(data).value_or(Checkpoints::Restored{}).state, "302");
#include "checkpoints/3.inc"
    EXPECT_EQ(end.done, 400);
    EXPECT_EQ(contents(rt, blocks[1])[0], 400);
  }
}

TEST_F(ListingsOnRanks, TiledMatrices) {
  Runtime rt{mpi::world()};
  const std::int64_t n = 500;
#include "linalg/3.inc"
  A.generate([](auto i, auto j) { return i == j && i != 300 ? 1 : 0; });
#include "routines/failure.inc"
  EXPECT_THROW(linalg::cholesky(A); rt.wait(), TaskError);
}

TEST_F(ListingsOnRanks, ASolveInMixedPrecision) {
  Runtime rt{mpi::world()};
  TiledMatrix<double> A{rt, {40, 40}, {10, 10}, BlockCyclic{rt.ranks(), 1}};
  TiledMatrix<double> B{rt, {40, 1}, {10, 1}, A.distribution()};
  A.generate([](auto i, auto j) { return i == j ? 3 : 0; });
  B.generate([](auto /*i*/, auto /*j*/) { return 1; });
#include "routines/mixed.inc"
  EXPECT_EQ(outcome.fallback, "");
  B.read_local(Tiles::all, [](auto x, auto /*row*/, auto /*col*/) { EXPECT_DOUBLE_EQ(x(0, 0), 1.0 / 3); });
}

TEST_F(ListingsOnRanks, AMatrixOfAnyShape) {
  Runtime rt{mpi::world()};
  const auto [rows, cols, tile_rows, tile_cols] = std::array{10, 7, 4, 7};
  const Distribution distribution{rt.ranks(), 1};
#include "linalg/1.inc"
  EXPECT_EQ(A.tiles(), (Size{3, 1}));
}

TEST_F(ListingsOnRanks, AScalapackArray) {
  Runtime rt{mpi::world()};
  // A row of ranks, each with one column of four times the identity.
  const auto Cblacs_gridinfo =  // NOLINT(readability-identifier-naming)
      [&](int /*context*/, int* rows, int* cols, int* row, int* col) {
        std::tie(*rows, *cols, *row, *col) = std::tuple{1, rt.ranks(), 0, rt.rank()};
      };
  const std::array entries{1, 0, rt.ranks(), rt.ranks(), 1, 1, 0, 0, rt.ranks()};
  std::vector<double> column(rt.ranks());
  column[rt.rank()] = 4;
  const int* descriptor = entries.data();
  double* local = column.data();
#include "linalg/2.inc"
  EXPECT_EQ(column[rt.rank()], 2);
}

}  // namespace
}  // namespace orrery::testing

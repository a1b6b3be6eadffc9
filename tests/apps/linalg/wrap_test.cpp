#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include <orrery/scalapack.hpp>

#include "apps/linalg/reference.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using linalg::GridPosition;
using ::testing::HasSubstr;

/// One process's part of a block-cyclic matrix, with two unused rows below it.
struct LocalArray {
  static constexpr double unused = 77;

  LocalArray(const Dense& whole, int block, GridPosition here, int source_row = 0, int source_col = 0)
      : position{here} {
    if (!here.is_in_grid()) return;
    for (int i = 0; i < whole.size().rows; ++i) {
      if ((i / block + source_row) % here.rows == here.row) rows.push_back(i);
    }
    for (int j = 0; j < whole.size().cols; ++j) {
      if ((j / block + source_col) % here.cols == here.col) cols.push_back(j);
    }
    entries = {1,
               0,
               static_cast<int>(whole.size().rows),
               static_cast<int>(whole.size().cols),
               block,
               block,
               source_row,
               source_col,
               static_cast<int>(rows.size()) + 2};
    values = part_of(whole);
  }

  std::vector<double> part_of(const Dense& whole) const {
    std::vector<double> part;
    for (const int j : cols) {
      for (const int i : rows) part.push_back(whole(i, j));
      part.insert(part.end(), 2, unused);
    }
    return part;
  }
  auto is_part_of(const Dense& whole) const {
    return ::testing::Pointwise(::testing::DoubleNear(1e-11), part_of(whole));
  }
  TiledMatrix<double> wrap(Runtime& runtime) {
    return linalg::wrap(runtime, {entries.data(), position}, values.data());
  }

  GridPosition position;
  std::vector<int> rows;
  std::vector<int> cols;
  std::array<int, 11> entries{};
  std::vector<double> values;
};

TEST(Wrap, TheCallersArraysGetTheSequentialResults) {
  for_each_seed(24, [](std::uint64_t seed) {
    std::mt19937_64 random{seed};
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const int p = 1 + below(3);
    const int q = 1 + below(2);
    const int n = 1 + below(30);
    const int block = 3 + below(5);
    const std::array source{below(p), below(q), below(p), below(q)};
    World world{.ranks = p * q + below(2), .cpus = 1, .devices = below(2), .seed = seed};
    if (below(2) == 0) world.settings.remote_cache = 1000;
    std::vector<int> places(world.ranks);
    std::iota(places.begin(), places.end(), 0);
    std::ranges::shuffle(places, random);

    const Dense a = positive_definite_matrix(n);
    const Dense b = random_matrix({n, 1 + below(12)}, 1);
    const Dense factor = reference_cholesky(a);
    run_world(world, [&](Runtime& runtime) {
      const int place = places[runtime.rank()];
      const GridPosition here = place < p * q ? GridPosition{p, q, place / q, place % q} : GridPosition{};
      LocalArray local_a{a, block, here, source[0], source[1]};
      LocalArray local_b{b, block, here, source[2], source[3]};
      auto A = local_a.wrap(runtime);
      auto B = local_b.wrap(runtime);
      linalg::cholesky(A);
      linalg::cholesky_solve(A, B);
      runtime.wait();
      EXPECT_THAT(local_a.values, local_a.is_part_of(factor));
      EXPECT_THAT(local_b.values, local_b.is_part_of(reference_solve(factor, b)));
    });
  });
}

TEST(Wrap, ADescriptorOfType2WithAWholeFirstBlockIsTheSameMatrix) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    const Dense a = random_matrix({9, 7}, 1);
    LocalArray local{a, 4, {2, 1, runtime.rank(), 0}, 1};
    local.entries = {2, 0, 9, 7, 4, 4, 4, 4, 1, 0, local.entries[8]};
    EXPECT_TRUE(agrees(local.wrap(runtime), a, 1));
  });
}

TEST(Homes, ATileThatIsRefusedLeavesTheMatrixUsable) {
  run_world({}, [](Runtime& runtime) {
    std::vector<double> values(16);
    std::int64_t ld = 1;
    TiledMatrix<double> A{runtime, {4, 4}, {2, 2}, {}, [&](TileIndex tile) -> TiledMatrix<double>::Home {
                            return {&values[2 * tile.row + 8 * tile.col], ld};
                          }};
    EXPECT_THROW(A(1, 1), UsageError);
    ld = 4;
    A.generate([](auto i, auto j) { return i + 4 * j; });
    runtime.wait();
    for (int at = 0; at < 16; ++at) EXPECT_EQ(values[at], at);
  });
}

TEST(Homes, AMatrixMayGoWhileItsTilesAreReducedInto) {
  constexpr Codelet<Reduce<Matrix<double>, Sum>> count{.cpu = [](auto tile) { tile(0, 0) += 1; }};
  run_world({.ranks = 2}, [&](Runtime& runtime) {
    std::vector<double> values(6);
    {
      const TiledMatrix<double> A{
          runtime, {6, 1}, {1, 1}, BlockCyclic{2, 1}, [&](TileIndex tile) -> TiledMatrix<double>::Home {
            return {&values[tile.row], 1};
          }};
      A(runtime.rank() == 0 ? 4 : 1, 0);  // So the ranks make their handles in different orders.
      for (int row = 0; row < 6; ++row) runtime.submit(count(A(row, 0)), {.rank = 1 - row % 2});
    }
    for (int row = runtime.rank(); row < 6; row += 2) EXPECT_EQ(values[row], 1);
    runtime.wait();
  });
}

TEST(Wrap, AMistakeOnOneRankIsRefusedOnAll) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    const auto refusal = [&](const auto& spoil) {
      LocalArray local{Dense{{12, 12}}, 2, {3, 1, runtime.rank(), 0}};
      spoil(local, runtime.rank() == 2);
      return message_of<UsageError>([&] { local.wrap(runtime); });
    };
    EXPECT_THAT(refusal([](auto& local, bool is_last) { local.entries[8] = is_last ? 3 : 4; }),
                HasSubstr("not valid on rank 2"));
    EXPECT_THAT(refusal([](auto& local, bool is_last) { local.entries[0] = is_last ? 501 : 1; }),
                HasSubstr("not valid on rank 2"));
    EXPECT_THAT(refusal([](auto& local, bool is_last) { local.entries[3] -= is_last ? 1 : 0; }),
                HasSubstr("different descriptors"));
    EXPECT_THAT(refusal([](auto& local, bool is_last) { local.position.row -= is_last ? 1 : 0; }),
                HasSubstr("exactly one rank in each place of the 3 x 1 grid"));
    EXPECT_THAT(refusal([](auto& local, bool) { local.position.cols = 1 << 30; }),
                HasSubstr("exactly one rank"));
    EXPECT_THAT(refusal([](auto& local, bool) { local.position = {}; }), HasSubstr("no rank"));
    EXPECT_THAT(refusal([](auto& local, bool) { local.entries = {2, 0, 12, 12, 1, 2, 2, 2, 0, 0, 6}; }),
                HasSubstr("the first block is 1 long and the others 2"));
    runtime.wait();
  });
}

}  // namespace
}  // namespace orrery::testing

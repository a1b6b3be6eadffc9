// What a rank does to submit an algorithm, counted.

#include <gmock/gmock.h>

#include <set>
#include <tuple>

#include "algorithms.hpp"
#include "apps/linalg/reference.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using linalg::Effort;
using linalg::Op;

/// Follows every task of an algorithm, and counts those that touch a tile which one rank owns.
struct Model {
  using Tile = std::tuple<char, std::int64_t, std::int64_t>;

  bool owns(const Tile& tile) const { return distribution.owner({get<1>(tile), get<2>(tile)}) == rank; }
  void task(const std::vector<Tile>& inputs, const Tile& output) {
    ++tasks;
    calls +=
        owns(output) || std::ranges::any_of(inputs, [&](const Tile& tile) { return owns(tile); }) ? 1 : 0;
    if (!owns(output)) return;
    used.insert(output);
    used.insert(inputs.begin(), inputs.end());
  }

  Distribution distribution;
  int rank;
  std::int64_t tasks = 0;
  std::int64_t calls = 0;

  std::set<Tile> used;
};

constexpr std::int64_t tiles_a_side = 40;

Effort effort_of(Runtime& runtime, const std::function<void(linalg::BlasTasks<double>&)>& algorithm) {
  linalg::BlasTasks<double> tasks{runtime, {}};
  algorithm(tasks);
  return tasks.effort();
}

void on_each_distribution(const std::function<void(Runtime&, const Distribution&)>& program) {
  for (const Distribution& distribution : {Distribution{5, 5}, Distribution::symmetric(10)})
    run_world({.ranks = distribution.ranks(), .cpus = 1}, [&](Runtime& rt) { program(rt, distribution); });
}

TEST(Effort, CholeskyVisitsTheTasksOnItsOwnTilesAndKeepsOnlyHandlesThatItUses) {
  const Dense input = positive_definite_matrix(tiles_a_side);
  on_each_distribution([&](Runtime& runtime, const Distribution& distribution) {
    Model model{distribution, runtime.rank()};
    for (std::int64_t k = 0; k < tiles_a_side; ++k) {
      model.task({}, {'A', k, k});
      for (std::int64_t i = k + 1; i < tiles_a_side; ++i) model.task({{'A', k, k}}, {'A', i, k});
      for (std::int64_t j = k + 1; j < tiles_a_side; ++j) {
        for (std::int64_t i = j; i < tiles_a_side; ++i) model.task({{'A', i, k}, {'A', j, k}}, {'A', i, j});
      }
    }
    auto A = tiled<double>(runtime, input, {1, 1}, distribution, Tiles::lower);
    const Effort effort = effort_of(runtime, [&](auto& tasks) { linalg::submit_cholesky(tasks, A); });
    runtime.wait();
    EXPECT_EQ(effort.submitted, model.calls);
    EXPECT_LE(effort.visited,
              model.calls + tiles_a_side * tiles_a_side);  // It looks at all panels and diagonals.
    EXPECT_LT(effort.submitted, 4 * model.tasks / runtime.ranks());
    EXPECT_EQ(A.handle_count(), model.used.size());
  });
}

TEST(Effort, GemmVisitsExactlyTheTasksOnItsOwnTilesAlsoWithOneMatrixForBothFactors) {
  constexpr std::int64_t n = 15;
  const Dense input = random_matrix({n, n}, 1);
  on_each_distribution([&](Runtime& runtime, const Distribution& distribution) {
    const auto A = tiled<double>(runtime, input, {1, 1}, distribution);
    for (const Op op : {Op::none, Op::transpose}) {
      Model model{distribution, runtime.rank()};
      for (std::int64_t k = 0; k < n; ++k) {
        for (std::int64_t j = 0; j < n; ++j) {
          const Model::Tile factor = op == Op::none ? Model::Tile{'A', k, j} : Model::Tile{'A', j, k};
          for (std::int64_t i = 0; i < n; ++i) model.task({{'A', i, k}, factor}, {'C', i, j});
        }
      }
      TiledMatrix<double> C{runtime, {n, n}, {1, 1}, distribution};
      const Effort effort =
          effort_of(runtime, [&](auto& tasks) { linalg::submit_gemm(tasks, 1, A, A.with(op), 0, C); });
      runtime.wait();
      EXPECT_EQ(effort.submitted, model.calls);
      EXPECT_EQ(effort.visited, model.calls);
      EXPECT_EQ(C.handle_count(), C.owned_tiles(Tiles::all).size());
    }
  });
}

TEST(Effort, ARankWithNoTilesVisitsNoUpdateAndMakesNoHandle) {
  const Dense input = positive_definite_matrix(tiles_a_side);
  run_world({.ranks = 2, .cpus = 1}, [&](Runtime& runtime) {
    auto A = tiled<double>(runtime, input, {1, 1}, {}, Tiles::lower);
    auto B = tiled<double>(runtime, random_matrix({tiles_a_side, 4}, 1), {1, 1}, {});
    const Effort factor = effort_of(runtime, [&](auto& tasks) { linalg::submit_cholesky(tasks, A); });
    const Effort solve = effort_of(runtime, [&](auto& tasks) { linalg::submit_cholesky_solve(tasks, A, B); });
    runtime.wait();
    if (runtime.rank() == 0) return;
    EXPECT_EQ(factor.visited, tiles_a_side * tiles_a_side);
    EXPECT_EQ(factor.submitted + solve.visited, 0);
    EXPECT_EQ(A.handle_count() + B.handle_count(), 0);
  });
}

TEST(Redistribution, KeepsTheEntriesAndTheAlgorithms) {
  run_world({.ranks = 4}, [](Runtime& runtime) {
    const Dense original = positive_definite_matrix(23);
    auto A = tiled<double>(runtime, original, {4, 4}, {2, 2}, Tiles::lower);
    EXPECT_THROW(A.redistribute({3, 2}), UsageError);
    A.redistribute({1, 3});
    EXPECT_EQ(A.owner({5, 4}), 1);
    EXPECT_EQ(A.owned_tiles(Tiles::all).size(), runtime.rank() < 3 ? 12 : 0);
    constexpr Codelet<InOut<Matrix<double>>> visit{
        .name = "visit", .cpu = [](auto) {}, .flops = [](auto) { return 1e9; }};
    for (int k = 0; k < 6; ++k) runtime.submit(visit(A(k, 0)));
    EXPECT_GT(A.rebalance(Tiles::lower).moved, 0);
    linalg::cholesky(A);
    EXPECT_TRUE(agrees(A, reference_cholesky(original), 23, Tiles::lower));
  });
}

TEST(Steps, InOrderGiveTheWholeAlsoWithCopiesAndMigratedTiles) {
  constexpr std::int64_t n = 23;
  const Dense input = positive_definite_matrix(n);
  const Dense sides = random_matrix({n, 9}, 1);
  const Dense factor = reference_cholesky(input);
  run_world({.ranks = 6, .cpus = 1}, [&](Runtime& runtime) {
    auto A = tiled<double>(runtime, input, {3, 3}, {2, 2}, Tiles::lower);
    auto B = tiled<double>(runtime, sides, {3, 3}, {3, 1});
    runtime.fetch(A(6, 3), 4);
    runtime.migrate(A(5, 2), 5);
    for (std::int64_t step = 0; step < 8; ++step) linalg::cholesky(A, step);
    for (std::int64_t step = 0; step < 16; ++step) linalg::cholesky_solve(A, B, step);
    TiledMatrix<double> C{runtime, {9, 9}, {3, 3}, {1, 3}};
    for (std::int64_t step = 0; step < 8; ++step)
      linalg::gemm<double>(2, B, Op::transpose, B, Op::none, 0, C, step);
    runtime.wait();

    const Dense solution = reference_solve(factor, sides);
    EXPECT_TRUE(agrees(A, factor, n, Tiles::lower));
    EXPECT_TRUE(agrees(B, solution, n));
    EXPECT_TRUE(
        agrees(C, reference_gemm(2, solution, Op::transpose, solution, Op::none, 0, Dense{{9, 9}}), n));
    EXPECT_THAT(message_of<UsageError>([&] { linalg::cholesky(A, 8); }),
                ::testing::HasSubstr("no step 8 among 8"));
  });
}

}  // namespace
}  // namespace orrery::testing

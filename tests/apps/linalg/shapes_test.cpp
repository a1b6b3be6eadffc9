#include <gmock/gmock.h>

#include <orrery/linalg.hpp>

#include "machines.hpp"

namespace orrery::testing {
namespace {

using linalg::Op;
using ::testing::HasSubstr;
using Tiled = TiledMatrix<double>;

/// Also expects that what was refused left no task behind.
void on_two_ranks(const std::function<void(Runtime&)>& program) {
  run_world({.ranks = 2, .cpus = 1}, [&](Runtime& runtime) {
    program(runtime);
    runtime.wait();
    EXPECT_EQ(runtime.statistics().workers.at(0).tasks, 0);
  });
}

TEST(Shapes, AMatrixNeedsPositiveSizesAndADistributionThatFits) {
  on_two_ranks([](Runtime& runtime) {
    const auto making = [&](Size size, Size tile, const Distribution& distribution = {}) {
      return refusal([&] { const Tiled A{runtime, size, tile, distribution}; });
    };
    constexpr std::int64_t vast = std::int64_t{1} << 40;
    EXPECT_THAT(making({0, 4}, {2, 2}), HasSubstr("no 0 x 4 matrix"));
    EXPECT_THAT(making({4, 4}, {2, -1}), HasSubstr("tiles of 2 x -1"));
    EXPECT_THAT(making({4, 4}, {2, 2}, {3, 1}), HasSubstr("3 x 1 grid does not fit 2 ranks"));
    EXPECT_THAT(making({4, 4}, {2, 2}, Distribution::custom({{0, 2}})),
                HasSubstr("a custom distribution over 3 ranks does not fit 2 ranks"));
    EXPECT_THAT(making({vast, 1}, {vast, vast}), HasSubstr("the most is 2147483647"));
    EXPECT_THROW((Tiled{runtime, {vast, vast}, {2, 2}}), UsageError);
  });
}

TEST(Shapes, ATileOutsideTheMatrixIsRefused) {
  on_two_ranks([](Runtime& runtime) {
    const Tiled A{runtime, {5, 4}, {2, 2}};
    EXPECT_EQ(A(2, 1).shape().rows, 1);
    EXPECT_THAT(refusal([&] { A(2, 2); }), HasSubstr("no tile (2, 2) among 3 x 2"));
    EXPECT_THAT(refusal([&] { A(-1, 0); }), HasSubstr("no tile (-1, 0)"));
  });
}

TEST(Shapes, MessagesNameATileByTheLineThatMadeItsMatrix) {
  on_two_ranks([](Runtime& runtime) {
    const Tiled A{runtime, {5, 4}, {2, 2}};
    if (runtime.rank() == 0) return;
    EXPECT_THAT(refusal([&] { runtime.read(A(2, 1)); }),
                ::testing::ContainsRegex("handle 1.5 made at [^ ]*shapes_test.cpp"));
  });
}

TEST(Shapes, CholeskyNeedsASquareMatrixInSquareTiles) {
  on_two_ranks([](Runtime& runtime) {
    Tiled oblong{runtime, {4, 6}, {2, 2}};
    Tiled in_oblong_tiles{runtime, {6, 6}, {2, 3}};
    EXPECT_THAT(refusal([&] { linalg::cholesky(oblong); }), HasSubstr("not 4 x 6"));
    EXPECT_THAT(refusal([&] { linalg::cholesky(in_oblong_tiles); }), HasSubstr("tiles of 2 x 3"));
  });
}

TEST(Shapes, RightHandSidesNeedTheFactorsRowsAndTileHeight) {
  on_two_ranks([](Runtime& runtime) {
    Tiled L{runtime, {6, 6}, {2, 2}};
    Tiled too_short{runtime, {5, 1}, {2, 2}};
    Tiled in_taller_tiles{runtime, {6, 1}, {3, 2}};
    for (Tiled* B : {&too_short, &in_taller_tiles, &L})
      EXPECT_THAT(refusal([&] { linalg::cholesky_solve(L, *B); }), HasSubstr("the right-hand sides must"));
  });
}

TEST(Shapes, GemmNeedsConformingSizesAndTilesAndAResultOfItsOwn) {
  on_two_ranks([](Runtime& runtime) {
    const auto multiplying = [](const Tiled& A, const Tiled& B, Op op_b, Tiled& C) {
      return refusal([&] { linalg::gemm<double>(1, A, Op::none, B, op_b, 0, C); });
    };
    Tiled wide{runtime, {4, 6}, {2, 2}};
    Tiled square{runtime, {4, 4}, {2, 2}};
    Tiled in_other_tiles{runtime, {4, 4}, {4, 2}};
    Tiled large{runtime, {6, 6}, {2, 2}};
    EXPECT_THAT(multiplying(wide, wide, Op::none, square),
                HasSubstr("sizes do not match: 4 x 6 times 4 x 6"));
    EXPECT_THAT(multiplying(wide, wide, Op::transpose, large), HasSubstr("into 6 x 6"));
    EXPECT_THAT(multiplying(wide, wide, Op::transpose, in_other_tiles), HasSubstr("tiles do not match"));
    EXPECT_THAT(multiplying(square, square, Op::none, square), HasSubstr("another matrix"));
  });
}

TEST(ChosenGrid, IsClosestToSquareAndNoWiderThanTall) {
  for (const auto [p, q] : {BlockCyclic{1, 1}, {2, 1}, {2, 2}, {3, 2}, {7, 1}, {4, 3}, {4, 4}})
    EXPECT_THAT(linalg::choose_grid(p * q), ::testing::FieldsAre(p, q));
}

TEST(ChosenGrid, NeedsARank) { EXPECT_THROW(linalg::choose_grid(0), UsageError); }

}  // namespace
}  // namespace orrery::testing

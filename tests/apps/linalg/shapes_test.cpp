#include <gmock/gmock.h>

#include <orrery/linalg.hpp>

#include "machines.hpp"

namespace orrery::testing {
namespace {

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

TEST(Shapes, AViewMustLieInItsMatrixAndKeepToItsTriangle) {
  on_two_ranks([](Runtime& runtime) {
    const Tiled A{runtime, {5, 4}, {2, 2}};
    EXPECT_EQ(A.transposed().block(1, 2, 3, 2).size(), (Size{3, 2}));
    EXPECT_THAT(refusal([&] { A.block(3, 0, 3, 1); }),
                HasSubstr("a 5 x 4 matrix has no 3 x 1 block at row 3"));
    EXPECT_THAT(refusal([&] { A.block(0, 0, 0, 1); }), HasSubstr("no 0 x 1 block"));
    EXPECT_THAT(refusal([&] { A.lower().block(1, 0, 2, 2); }), HasSubstr("must lie on its diagonal"));
    EXPECT_THAT(refusal([&] { A.lower().adjoint().lower(); }), HasSubstr("only the other triangle"));
    EXPECT_THAT(refusal([&] { A.hermitian(); }), HasSubstr("must be square, not 5 x 4"));
  });
}

TEST(Shapes, AMovedMatrixIsAViewOfItself) {
  on_two_ranks([](Runtime& runtime) {
    std::vector<Tiled> matrices;
    for (std::int64_t n = 1; n < 4; ++n) matrices.emplace_back(runtime, Size{n, n}, Size{2, 2});
    matrices[0] = std::move(matrices[2]);
    EXPECT_EQ(&matrices[0].lower().matrix(), matrices.data());
    EXPECT_EQ(matrices[0].size(), (Size{3, 3}));
  });
}

TEST(Shapes, FactorisationsAndSolvesNeedFittingSizes) {
  on_two_ranks([](Runtime& runtime) {
    const Tiled oblong{runtime, {4, 6}, {2, 2}};
    const Tiled A{runtime, {6, 6}, {2, 2}};
    const Tiled B{runtime, {5, 1}, {2, 2}};
    linalg::Pivots pivots{A};
    const linalg::Reflectors<double> reflectors{A};
    EXPECT_THAT(refusal([&] { linalg::cholesky(oblong); }), HasSubstr("square, not 4 x 6"));
    EXPECT_THAT(refusal([&] { linalg::cholesky_solve(A, B); }),
                HasSubstr("the right-hand sides must be 6 x 1, not 5 x 1"));
    EXPECT_THAT(refusal([&] { linalg::cholesky_solve(A, A); }), HasSubstr("overlaps an input"));
    EXPECT_THAT(refusal([&] { linalg::lu(oblong, pivots); }), HasSubstr("these pivots must be 6 x 6"));
    const Tiled X{runtime, {6, 1}, {2, 2}};
    const Tiled Y{runtime, {6, 1}, {2, 2}};
    EXPECT_THAT(refusal([&] { linalg::lu_solve(A.adjoint(), pivots, X); }),
                HasSubstr("view that was factored"));
    EXPECT_THAT(refusal([&] { linalg::lu_inverse(A.transposed(), pivots); }),
                HasSubstr("view that was factored"));
    EXPECT_THAT(refusal([&] { linalg::qr_solve(A.adjoint(), reflectors, Y, X); }),
                HasSubstr("view that was factored"));
    EXPECT_THAT(refusal([&] { linalg::lu(A.lower(), pivots); }), HasSubstr("not a triangle"));
    EXPECT_THAT(refusal([&] { linalg::trsm(linalg::Side::left, 1, A, oblong); }),
                HasSubstr("must be a triangle"));
    EXPECT_THAT(refusal([&] { linalg::form_q(A, reflectors, oblong); }), HasSubstr("Q must be 6 x 6"));
    EXPECT_THAT(refusal([&] { linalg::least_squares(oblong, B, A); }), HasSubstr("must be 4 x 1"));
    EXPECT_THAT(refusal([&] { linalg::gather(A, {}, 1); }), HasSubstr("the array must be 6 x 6, not 0 x 0"));
  });
}

TEST(Shapes, GemmNeedsConformingSizesAndAResultOfItsOwn) {
  on_two_ranks([](Runtime& runtime) {
    const auto multiplying = [](const TiledView<double>& A, const TiledView<double>& B,
                                const TiledView<double>& C) {
      return refusal([&] { linalg::gemm(1, A, B, 0, C); });
    };
    const Tiled wide{runtime, {4, 6}, {2, 2}};
    const Tiled square{runtime, {4, 4}, {2, 2}};
    const Tiled large{runtime, {6, 6}, {2, 2}};
    EXPECT_THAT(multiplying(wide, wide, square), HasSubstr("sizes do not match: 4 x 6 times 4 x 6"));
    EXPECT_THAT(multiplying(wide, wide.transposed(), large), HasSubstr("into 6 x 6"));
    EXPECT_THAT(multiplying(square, large.block(0, 0, 4, 4), large.block(2, 2, 4, 4)),
                HasSubstr("another matrix"));
    EXPECT_THAT(multiplying(large.lower(), large.lower(), large.upper()), HasSubstr("overlaps"));
    EXPECT_THAT(
        refusal([&] { linalg::copy(large.block(0, 0, 5, 5).lower(), large.block(1, 1, 5, 5).upper()); }),
        HasSubstr("overlaps"));
  });
}

TEST(ChosenGrid, IsClosestToSquareAndNoWiderThanTall) {
  for (const auto [p, q] : {BlockCyclic{1, 1}, {2, 1}, {2, 2}, {3, 2}, {7, 1}, {4, 3}, {4, 4}})
    EXPECT_THAT(linalg::choose_grid(p * q), ::testing::FieldsAre(p, q));
}

TEST(ChosenGrid, NeedsARank) { EXPECT_THROW(linalg::choose_grid(0), UsageError); }

}  // namespace
}  // namespace orrery::testing

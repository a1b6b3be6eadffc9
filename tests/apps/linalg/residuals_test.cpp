#include <orrery/residuals.hpp>

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include <orrery/test_matrices.hpp>

#include "support/world.hpp"

namespace orrery::linalg {
namespace {

constexpr std::int64_t n = 21;

template <class T>
class Residual : public ::testing::Test {
 protected:
  static void on_four_ranks(const std::function<void(Runtime&)>& program) {
    testing::run_world({.ranks = 4, .cpus = 1}, program);
  }

  static TiledMatrix<T> random(Runtime& runtime, Size size, Stream stream) {
    TiledMatrix<T> A{runtime, size, {8, 8}, {2, 2}};
    A.generate([stream](std::int64_t i, std::int64_t j) { return random_entry(stream, i, j); });
    return A;
  }

  static TiledMatrix<T> positive_definite(Runtime& runtime) {
    TiledMatrix<T> A{runtime, {n, n}, {8, 8}, {2, 2}};
    A.generate([](std::int64_t i, std::int64_t j) { return positive_definite_entry(n, i, j); }, Tiles::lower);
    return A;
  }

  static void add(TiledMatrix<T>& A, Tiles which, std::int64_t i, std::int64_t j, T amount) {
    A.update_local(which, [&](MatrixView<T> tile, std::int64_t row, std::int64_t col) {
      if (i >= row && i < row + tile.rows && j >= col && j < col + tile.cols)
        tile(i - row, j - col) += amount;
    });
  }

  /// Expects a small residual, and a failure on every rank while any one of these entries is damaged.
  static void expect_sensitive(TiledMatrix<T>& result, Tiles which, const std::function<double()>& residual) {
    EXPECT_LT(residual(), 1);
    const auto [rows, cols] = result.size();
    for (const auto [i, j] :
         {Size{0, 0}, Size{rows - 1, 0}, Size{cols / 2 + 1, cols / 2}, Size{rows - 1, cols - 1}}) {
      add(result, which, i, j, damage);
      EXPECT_THAT(verdict(residual()), ::testing::HasSubstr("fails its check")) << i << ", " << j;
      add(result, which, i, j, -damage);
    }
    add(result, which, rows - 1, 0, std::numeric_limits<T>::quiet_NaN());
    EXPECT_THAT(verdict(residual()), ::testing::HasSubstr("not finite"));
  }

  static std::string verdict(double residual) {
    return testing::message_of<NumericalError>([&] { require_small(residual); });
  }

  static constexpr T damage = 1e5 * std::numeric_limits<T>::epsilon();
};

using Precisions = ::testing::Types<float, double>;
TYPED_TEST_SUITE(Residual, Precisions);

TYPED_TEST(Residual, FailsForOneWrongEntryOfAFactor) {
  TestFixture::on_four_ranks([](Runtime& runtime) {
    auto A = TestFixture::positive_definite(runtime);
    const CholeskyCheck<TypeParam> check{A, nullptr};
    linalg::cholesky(A);
    runtime.wait();
    TestFixture::expect_sensitive(A, Tiles::lower, [&] { return check.factor_residual(A); });
  });
}

TYPED_TEST(Residual, FailsForOneWrongEntryOfASolution) {
  TestFixture::on_four_ranks([](Runtime& runtime) {
    auto A = TestFixture::positive_definite(runtime);
    auto B = TestFixture::random(runtime, {n, 9}, Stream::b);
    const CholeskyCheck<TypeParam> check{A, &B};
    linalg::cholesky(A);
    linalg::cholesky_solve(A, B);
    runtime.wait();
    TestFixture::expect_sensitive(B, Tiles::all, [&] { return check.solution_residual(A, B); });
  });
}

TYPED_TEST(Residual, FailsForOneWrongEntryOfAProduct) {
  TestFixture::on_four_ranks([](Runtime& runtime) {
    const auto A = TestFixture::random(runtime, {13, n}, Stream::a);
    const auto B = TestFixture::random(runtime, {13, 9}, Stream::b);
    auto C = TestFixture::random(runtime, {n, 9}, Stream::a);
    linalg::gemm<TypeParam>(1, A, Op::transpose, B, Op::none, 0, C);
    runtime.wait();
    TestFixture::expect_sensitive(C, Tiles::all,
                                  [&] { return product_residual(A, Op::transpose, B, Op::none, C); });
  });
}

TYPED_TEST(Residual, FailsForEqualErrorsInTwoColumns) {
  TestFixture::on_four_ranks([](Runtime& runtime) {
    const auto A = TestFixture::random(runtime, {2, 2}, Stream::a);
    auto C = TestFixture::random(runtime, {2, 2}, Stream::b);
    for (const int sign : {1, -1}) {
      linalg::gemm<TypeParam>(1, A, Op::none, A, Op::none, 0, C);
      runtime.wait();
      TestFixture::add(C, Tiles::all, 0, 0, 1);
      TestFixture::add(C, Tiles::all, 0, 1, sign);
      EXPECT_THROW(require_small(product_residual(A, Op::none, A, Op::none, C)), NumericalError);
    }
  });
}

// A hard case for a check is a long sum of small tiles. Errors of a given relative size stand in for that
// here: a tile update among 2000 a side changes a row by about one part in 2000.
TYPED_TEST(Residual, FailsForOneRowThatIsOffByAPartInAThousandHoweverSmallTheRow) {
  testing::run_world({}, [](Runtime& runtime) {
    constexpr std::int64_t size = 300;
    const auto graded = [](std::int64_t i) { return std::pow(0.9, i); };
    const auto make = [&](std::int64_t cols, const auto& entry) {
      TiledMatrix<TypeParam> M{runtime, {size, cols}, {64, 64}};
      M.generate(entry);
      return M;
    };
    const auto expect_noticed = [&](TiledMatrix<TypeParam>& M, const std::function<double()>& residual) {
      runtime.wait();
      EXPECT_LT(residual(), 1);
      M.update_local(Tiles::all, [](MatrixView<TypeParam> tile, std::int64_t row, std::int64_t /*col*/) {
        for (std::int64_t j = 0; row + tile.rows == size && j < tile.cols; ++j)
          tile(tile.rows - 1, j) *= 1.001;
      });
      EXPECT_THROW(require_small(residual()), NumericalError);
    };
    auto A = make(
        size, [&](auto i, auto j) { return graded(i) * positive_definite_entry(size, i, j) * graded(j); });
    auto B = make(1, [&](auto i, auto j) { return graded(i) * (1 + random_entry(Stream::b, i, j)); });
    auto C = make(size, [](auto, auto) { return 0; });
    const auto D = make(size, [](auto i, auto j) { return random_entry(Stream::b, i, j); });
    linalg::gemm<TypeParam>(1, A, Op::none, D, Op::none, 0, C);
    expect_noticed(C, [&] { return product_residual(A, Op::none, D, Op::none, C); });

    const CholeskyCheck<TypeParam> check{A, &B};
    linalg::cholesky(A);
    linalg::cholesky_solve(A, B);
    expect_noticed(B, [&] { return check.solution_residual(A, B); });
    expect_noticed(A, [&] { return check.factor_residual(A); });
  });
}

TYPED_TEST(Residual, FailsForAnyOneStepThatALongProductLeavesOut) {
  testing::run_world({}, [](Runtime& runtime) {
    constexpr std::int64_t tile = 192;
    constexpr std::int64_t steps = 500;
    TiledMatrix<TypeParam> A{runtime, {steps * tile, 4}, {tile, tile}};
    TiledMatrix<TypeParam> B{runtime, {steps * tile, 4}, {tile, tile}};
    TiledMatrix<TypeParam> C{runtime, {4, 4}, {tile, tile}};
    A.generate([](auto i, auto j) { return random_entry(Stream::a, i, j); });
    B.generate([](auto i, auto j) { return random_entry(Stream::b, i, j); });
    for (const std::int64_t dropped : {steps, std::int64_t{1}, steps - 1}) {
      for (std::int64_t step = 0; step < steps; ++step) {
        if (step != dropped) linalg::gemm<TypeParam>(1, A, Op::transpose, B, Op::none, 0, C, step);
      }
      runtime.wait();
      EXPECT_EQ(product_residual(A, Op::transpose, B, Op::none, C) > 30, dropped != steps) << dropped;
    }
  });
}

TYPED_TEST(Residual, PassesALongSumThatGrowsAndThenCancels) {
  testing::run_world({}, [](Runtime& runtime) {
    constexpr std::int64_t terms = 400'000;
    TiledMatrix<TypeParam> A{runtime, {terms, 1}, {100, 100}};
    TiledMatrix<TypeParam> B{runtime, {terms, 1}, {100, 100}};
    TiledMatrix<TypeParam> C{runtime, {1, 1}, {100, 100}};
    A.generate([](auto, auto) { return 0.1234567; });
    B.generate([](auto i, auto) { return i < terms / 4 ? 3.0 : -1.0; });
    linalg::gemm<TypeParam>(1, A, Op::transpose, B, Op::none, 0, C);
    runtime.wait();
    EXPECT_LT(product_residual(A, Op::transpose, B, Op::none, C), 30);
  });
}

TYPED_TEST(Residual, ComesWithTheConditionNumberOfTheScaledMatrix) {
  TestFixture::on_four_ranks([](Runtime& runtime) {
    // The second difference of odd order n has the 1-norm 4, and its inverse (n + 1)^2 / 8.
    TiledMatrix<TypeParam> A{runtime, {n, n}, {8, 8}, {2, 2}};
    A.generate(
        [](std::int64_t i, std::int64_t j) {
          return (i == j ? 2 : i == j + 1 ? -1 : 0) * std::pow(4.0, i + j);
        },
        Tiles::lower);
    const CholeskyCheck<TypeParam> check{A, nullptr};
    linalg::cholesky(A);
    runtime.wait();
    EXPECT_NEAR(1 / check.rcond(A), (n + 1) * (n + 1) / 2.0, 0.01);
  });
}

TEST(ResidualOfTheWrongMatrices, IsRefused) {
  testing::run_world({.ranks = 2}, [](Runtime& runtime) {
    const auto matrix = [&](Size size) {
      TiledMatrix<double> M{runtime, size, {4, 4}, {2, 1}};
      M.generate([](std::int64_t i, std::int64_t j) { return positive_definite_entry(n, i, j); });
      return M;
    };
    const auto A = matrix({8, 8});
    const auto small = matrix({4, 4});
    const auto flat = matrix({4, 8});
    const CholeskyCheck<double> check{A, nullptr};
    EXPECT_THROW(check.solution_residual(A, A), UsageError);
    EXPECT_THROW(check.factor_residual(small), UsageError);
    EXPECT_THROW(check.rcond(small), UsageError);
    EXPECT_THROW(CholeskyCheck<double>(flat, nullptr), UsageError);
    EXPECT_THROW(product_residual(A, Op::none, A, Op::none, flat), UsageError);
    EXPECT_THROW(product_residual(flat, Op::transpose, A, Op::none, A), UsageError);
  });
}

TEST(ResidualOfALongSum, PassesItsRoundingAndFailsForOneMissingTile) {
  constexpr std::int64_t terms = 1'000'000;
  constexpr std::int64_t tile = 192;
  for (const bool is_constant : {false, true}) {
    testing::run_world({}, [&](Runtime& runtime) {
      TiledMatrix<float> A{runtime, {terms, 1}, {tile, tile}, {1, 1}};
      A.generate([&](std::int64_t i, std::int64_t j) {
        return is_constant ? 0.3 : 0.5 + random_entry(Stream::a, i, j);
      });
      TiledMatrix<float> C{runtime, {1, 1}, {tile, tile}, {1, 1}};
      linalg::gemm<float>(1, A, Op::transpose, A, Op::none, 0, C);
      runtime.wait();
      const auto residual = [&] { return product_residual(A, Op::transpose, A, Op::none, C); };
      EXPECT_NO_THROW(require_small(residual()));
      // With equal tiles, rounding alone may lose as much as a tile.
      if (is_constant) return;
      C.update_local(Tiles::all, [&](MatrixView<float> sum, auto, auto) { sum(0, 0) -= tile / 3.0F; });
      EXPECT_THROW(require_small(residual()), NumericalError);
    });
  }
}

}  // namespace
}  // namespace orrery::linalg

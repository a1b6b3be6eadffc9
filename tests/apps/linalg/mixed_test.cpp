#include <gmock/gmock.h>

#include <cmath>

#include "apps/linalg/machines.hpp"
#include "apps/linalg/reference.hpp"
#include "support/codelets.hpp"
#include "support/scratch_folder.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;

/// Its eigenvalues fall evenly on a logarithmic scale, and its eigenvectors are sines.
Dense with_condition(std::int64_t n, double condition) {
  Dense sines{{n, n}};
  Dense scaled{{n, n}};
  for (std::int64_t k = 0; k < n; ++k) {
    const double eigenvalue =
        std::pow(condition, -static_cast<double>(k * 7 % n) / static_cast<double>(n - 1));
    for (std::int64_t i = 0; i < n; ++i) {
      sines(i, k) = std::sin(M_PI * static_cast<double>((i + 1) * (k + 1)) / static_cast<double>(n + 1));
      scaled(i, k) = eigenvalue * sines(i, k);
    }
  }
  return reference_gemm(1, scaled, linalg::Op::none, sines, linalg::Op::transpose, 0, sines);
}

/// The largest over the columns, with the diagonal scaled to 1.
long double backward_error(const Dense& A, const Dense& X, const Dense& B) {
  long double worst = 0;
  for (std::int64_t c = 0; c < B.size().cols; ++c) {
    long double residual = 0;
    long double solution = 0;
    for (std::int64_t i = 0; i < A.size().rows; ++i) {
      long double rest = B(i, c);
      for (std::int64_t j = 0; j < A.size().rows; ++j)
        rest -= static_cast<long double>(A(std::max(i, j), std::min(i, j))) * X(j, c);
      residual += rest * rest / A(i, i);
      solution += static_cast<long double>(X(i, c)) * X(i, c) * A(i, i);
    }
    if (residual != 0) worst = std::max(worst, std::isnan(residual) ? 1 : std::sqrt(residual / solution));
  }
  return worst;
}

/// Collective. It expects a backward error within ten times that of a solve in double precision.
linalg::MixedSolution solve_mixed(Runtime& runtime, const Dense& matrix, const Dense& sides,
                                  const Distribution& distribution = {}) {
  auto A = tiled<double>(runtime, matrix, {nb, nb}, distribution, Tiles::lower);
  auto B = tiled<double>(runtime, sides, {nb, 2}, BlockCyclic{1, runtime.ranks()});
  const linalg::MixedSolution outcome = linalg::mixed_solve(A, B);
  Dense X{sides.size()};
  B.read_local(Tiles::all, [&](MatrixView<const double> tile, std::int64_t row, std::int64_t col) {
    for (std::int64_t j = 0; j < tile.cols; ++j) std::copy_n(&tile(0, j), tile.rows, &X(row, col + j));
  });
  runtime.all_reduce(std::span{&X(0, 0), static_cast<std::size_t>(X.size().rows * X.size().cols)});
  const Dense in_double = reference_solve(reference_cholesky(matrix), sides);
  EXPECT_LE(backward_error(matrix, X, sides),
            10 * std::max(backward_error(matrix, in_double, sides), 0x1p-54L));
  if (outcome.fallback.empty()) {
    EXPECT_TRUE(agrees(A, matrix, 0, Tiles::lower));
  }
  return outcome;
}

/// On this host's own devices, so that a GPU's tensor cores are tested where there is one.
struct MixedPrecision : ::testing::Test {
  static constexpr std::int64_t n = 45;

  static Settings settings(const ScratchFolder& folder) {
    const bool has_gpu =
        Runtime{{.home = folder.path(), .opencl = 0}}.machine().workers.back().kind == DeviceKind::cuda;
    return {.cpus = has_gpu ? 0 : 2, .home = folder.path(), .opencl = 0};
  }

  ScratchFolder home;
  Runtime runtime{settings(home)};
  Dense sides = random_matrix({n, 3}, 2);
};

TEST_F(MixedPrecision, IsAsAccurateAsDoubleAtAnyConditionAndSaysWhenItHasFallenBack) {
  for (int digits = 0; digits <= 14; ++digits) {
    SCOPED_TRACE(digits);
    const linalg::MixedSolution outcome =
        solve_mixed(runtime, with_condition(n, std::pow(10, digits)), sides);
    if (digits <= 2 || digits >= 10) {
      EXPECT_EQ(outcome.fallback.empty(), digits <= 2) << outcome.fallback;
    }
  }
}

TEST_F(MixedPrecision, RefinesEntriesBeyondTheRangeOfSinglePrecision) {
  Dense A = positive_definite_matrix(n);
  const auto scale = [](std::int64_t i) { return std::pow(10, 30 * static_cast<double>(i % 7 - 3)); };
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) A(i, j) *= scale(i) * scale(j);
    sides(i, 0) *= 1e-100 * scale(i);
    sides(i, 1) *= 1e+100 * scale(i);
    sides(i, 2) = 0;
  }
  EXPECT_EQ(solve_mixed(runtime, A, sides).fallback, "");
}

TEST_F(MixedPrecision, DoesNotTakeANearlySingularMatrixForSolvedWhenItsRightHandSideIsEasy) {
  Dense A{{n, n}};
  for (std::int64_t i = 0; i < n; ++i) A(i, i) = 1;
  // Rounding to single precision hides how nearly dependent the first two rows are.
  A(0, 0) = A(1, 1) = 1 + 0x1p-24 + 0x1p-45;
  A(1, 0) = 1 + 0x1p-24 - 0x1p-45;
  for (std::int64_t c = 0; c < sides.size().cols; ++c) sides(0, c) = sides(1, c) = 0;
  EXPECT_THAT(solve_mixed(runtime, A, sides).fallback, HasSubstr("does not converge"));
}

TEST_F(MixedPrecision, NamesTheMinorThatIsNotPositiveDefinite) {
  for (const double diagonal : {-1.0, 1e-9}) {
    Dense input = positive_definite_matrix(n);
    input(20, 20) = diagonal;
    auto A = tiled<double>(runtime, input, {nb, nb}, {}, Tiles::lower);
    auto B = tiled<double>(runtime, sides, {nb, nb}, {});
    try {
      linalg::mixed_solve(A, B);
      ADD_FAILURE() << "nothing was thrown";
    } catch (const TaskError& error) {
      EXPECT_EQ(linalg::failed_minor(error), 21);
    }
  }
}

using MixedSolve = OnEveryMachine;

TEST_P(MixedSolve, RefinesOrFallsBack) {
  run_world(GetParam().world, [](Runtime& runtime) {
    const Dense sides = random_matrix({2 * nb + 3, 3}, 3);
    EXPECT_EQ(solve_mixed(runtime, with_condition(2 * nb + 3, 10), sides, GetParam().distribution).fallback,
              "");
    EXPECT_NE(solve_mixed(runtime, with_condition(2 * nb + 3, 1e12), sides, GetParam().distribution).fallback,
              "");
  });
}

TEST(SplitTiles, AreRefusedOnEveryRank) {
  run_world({.ranks = 4}, [](Runtime& runtime) {
    const Dense matrix = positive_definite_matrix(3 * nb);
    auto A = tiled<double>(runtime, matrix, {nb, nb}, BlockCyclic{2, 2});
    auto B = tiled<double>(runtime, matrix, {nb, nb}, BlockCyclic{2, 2});
    const auto expect_refusal = [](const std::function<void()>& call) {
      EXPECT_THAT(message_of<UsageError>(call), HasSubstr("tile (1, 0) has been split"));
    };
    std::ignore = B(1, 0).split(2);
    expect_refusal([&] { linalg::cholesky(B); });
    expect_refusal([&] { linalg::mixed_solve(A, B); });
    expect_refusal([&] { linalg::gemm(1.0, A, linalg::Op::none, A, linalg::Op::none, 0.0, B); });
    expect_refusal([&] { B.generate(matrix); });
    runtime.wait();
  });
}

INSTANTIATE_TEST_SUITE_P(, MixedSolve, ::testing::ValuesIn(test_machines()), OnEveryMachine::name_of);

}  // namespace
}  // namespace orrery::testing

#include <limits>

#include "apps/linalg/machines.hpp"
#include "apps/linalg/reference.hpp"

namespace orrery::testing {
namespace {

using linalg::Op;
using Gemm = OnEveryMachine;

/// The rows of C, its columns, and the length of the sum.
struct Extents {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
};

enum class Before : std::uint8_t { random, nan, unwritten };

struct Product {
  Extents size{2 * nb + 3, nb + 1, 3 * nb - 1};
  Extents tile{nb, nb, nb};
  Op op_a = Op::none;
  Op op_b = Op::none;
  double alpha = 1.5;
  double beta = -0.5;
  Before c = Before::random;
};

template <class T>
::testing::AssertionResult is_right(Runtime& runtime, const Distribution& distribution,
                                    const Product& product) {
  const auto& [size, tile, op_a, op_b, alpha, beta, before] = product;
  const Dense a = random_matrix(oriented({size.m, size.k}, op_a), 1);
  const Dense b = random_matrix(oriented({size.k, size.n}, op_b), 2);
  const Dense c = before == Before::random
                      ? random_matrix({size.m, size.n}, 3)
                      : Dense{{size.m, size.n}, std::numeric_limits<double>::quiet_NaN()};
  const auto A = tiled<T>(runtime, a, oriented({tile.m, tile.k}, op_a), distribution);
  const auto B = tiled<T>(runtime, b, oriented({tile.k, tile.n}, op_b), distribution);
  TiledMatrix<T> C{runtime, c.size(), {tile.m, tile.n}, distribution};
  if (before != Before::unwritten) C.generate(c);
  linalg::gemm<T>(alpha, A, op_a, B, op_b, beta, C);
  runtime.wait();
  return agrees(C, reference_gemm(alpha, a, op_a, b, op_b, beta, c), size.k);
}

TEST_P(Gemm, EqualsTheReferenceAtAwkwardSizes) {
  in_both_precisions([]<class T>(Runtime& runtime, const Distribution& distribution) {
    for (const std::int64_t n : awkward_sizes)
      EXPECT_TRUE(is_right<T>(runtime, distribution, {.size = {n, n, n}}));
    for (const Extents size : {Extents{1, 1, 37}, Extents{37, 1, 1}, Extents{1, 37, nb + 1},
                               Extents{5 * nb + 1, 4 * nb + 1, nb + 1}})
      EXPECT_TRUE(is_right<T>(runtime, distribution, {.size = size}));
  });
}

TEST_P(Gemm, TransposesRectangularMatricesInRectangularTiles) {
  in_both_precisions([]<class T>(Runtime& runtime, const Distribution& distribution) {
    for (const Op op_a : {Op::none, Op::transpose}) {
      for (const Op op_b : {Op::none, Op::transpose})
        EXPECT_TRUE(is_right<T>(runtime, distribution, {.tile = {nb, 5, 7}, .op_a = op_a, .op_b = op_b}));
    }
  });
}

TEST_P(Gemm, ScalesByAlphaAndBetaOnce) {
  in_both_precisions([]<class T>(Runtime& runtime, const Distribution& distribution) {
    for (const auto& [alpha, beta] : {std::pair{1, 1}, {-2, 3}, {0, 2}, {0, 0}})
      EXPECT_TRUE(is_right<T>(runtime, distribution, {.alpha = 1.0 * alpha, .beta = 1.0 * beta}));
  });
}

TEST_P(Gemm, DoesNotReadTheResultIfBetaIsZero) {
  in_both_precisions([]<class T>(Runtime& runtime, const Distribution& distribution) {
    EXPECT_TRUE(is_right<T>(runtime, distribution, {.beta = 0, .c = Before::nan}));
    EXPECT_TRUE(is_right<T>(runtime, distribution, {.beta = 0, .c = Before::unwritten}));
    EXPECT_TRUE(is_right<T>(runtime, distribution, {.alpha = 0, .beta = 0, .c = Before::nan}));
  });
}

/// Gives tile (i, j) to the owner of tile (j, i).
Distribution mirrored(const Distribution& distribution) {
  std::vector<std::vector<int>> pattern(distribution.period().cols);
  for (std::int64_t j = 0; j < distribution.period().cols; ++j) {
    for (std::int64_t i = 0; i < distribution.period().rows; ++i)
      pattern[j].push_back(distribution.owner({i, j}));
  }
  return Distribution::custom(pattern);
}

TEST_P(Gemm, MultipliesAMatrixByItsOwnTransposeOntoOtherRanksAndFeedsCholesky) {
  in_both_precisions([]<class T>(Runtime& runtime, const Distribution& distribution) {
    const Dense a = random_matrix({2 * nb + 1, 5 * nb}, 1);
    const Dense c = positive_definite_matrix(a.size().rows);
    const auto A = tiled<T>(runtime, a, {nb, nb}, distribution);
    auto C = tiled<T>(runtime, c, {nb, nb}, mirrored(distribution));
    linalg::gemm<T>(1, A, Op::none, A, Op::transpose, 1, C);
    linalg::cholesky(C);
    runtime.wait();
    EXPECT_TRUE(
        agrees(C, reference_cholesky(reference_gemm(1, a, Op::none, a, Op::transpose, 1, c)), 5 * nb));
  });
}

INSTANTIATE_TEST_SUITE_P(Linalg, Gemm, ::testing::ValuesIn(test_machines()), OnEveryMachine::name_of);

}  // namespace
}  // namespace orrery::testing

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
::testing::AssertionResult is_right(Runtime& runtime, BlockCyclic grid, const Product& product) {
  const auto& [size, tile, op_a, op_b, alpha, beta, before] = product;
  const Dense a = random_matrix(oriented({size.m, size.k}, op_a), 1);
  const Dense b = random_matrix(oriented({size.k, size.n}, op_b), 2);
  const Dense c = before == Before::random
                      ? random_matrix({size.m, size.n}, 3)
                      : Dense{{size.m, size.n}, std::numeric_limits<double>::quiet_NaN()};
  const auto A = tiled<T>(runtime, a, oriented({tile.m, tile.k}, op_a), grid);
  const auto B = tiled<T>(runtime, b, oriented({tile.k, tile.n}, op_b), grid);
  TiledMatrix<T> C{runtime, c.size(), {tile.m, tile.n}, grid};
  if (before != Before::unwritten) C.generate(c);
  linalg::gemm<T>(alpha, A, op_a, B, op_b, beta, C);
  runtime.wait();
  return agrees(C, reference_gemm(alpha, a, op_a, b, op_b, beta, c), size.k);
}

TEST_P(Gemm, EqualsTheReferenceAtAwkwardSizes) {
  in_both_precisions([]<class T>(Runtime& runtime, BlockCyclic grid) {
    for (const std::int64_t n : awkward_sizes) EXPECT_TRUE(is_right<T>(runtime, grid, {.size = {n, n, n}}));
    for (const Extents size : {Extents{1, 1, 37}, Extents{37, 1, 1}, Extents{1, 37, nb + 1}})
      EXPECT_TRUE(is_right<T>(runtime, grid, {.size = size}));
  });
}

TEST_P(Gemm, TransposesRectangularMatricesInRectangularTiles) {
  in_both_precisions([]<class T>(Runtime& runtime, BlockCyclic grid) {
    for (const Op op_a : {Op::none, Op::transpose}) {
      for (const Op op_b : {Op::none, Op::transpose})
        EXPECT_TRUE(is_right<T>(runtime, grid, {.tile = {nb, 5, 7}, .op_a = op_a, .op_b = op_b}));
    }
  });
}

TEST_P(Gemm, ScalesByAlphaAndBetaOnce) {
  in_both_precisions([]<class T>(Runtime& runtime, BlockCyclic grid) {
    for (const auto& [alpha, beta] : {std::pair{1, 1}, {-2, 3}, {0, 2}, {0, 0}})
      EXPECT_TRUE(is_right<T>(runtime, grid, {.alpha = 1.0 * alpha, .beta = 1.0 * beta}));
  });
}

TEST_P(Gemm, DoesNotReadTheResultIfBetaIsZero) {
  in_both_precisions([]<class T>(Runtime& runtime, BlockCyclic grid) {
    EXPECT_TRUE(is_right<T>(runtime, grid, {.beta = 0, .c = Before::nan}));
    EXPECT_TRUE(is_right<T>(runtime, grid, {.beta = 0, .c = Before::unwritten}));
    EXPECT_TRUE(is_right<T>(runtime, grid, {.alpha = 0, .beta = 0, .c = Before::nan}));
  });
}

TEST_P(Gemm, MultipliesAMatrixByItsOwnTransposeOntoAnotherGridAndFeedsCholesky) {
  in_both_precisions([]<class T>(Runtime& runtime, BlockCyclic grid) {
    const Dense a = random_matrix({2 * nb + 1, 5 * nb}, 1);
    const Dense c = positive_definite_matrix(a.size().rows);
    const auto A = tiled<T>(runtime, a, {nb, nb}, grid);
    auto C = tiled<T>(runtime, c, {nb, nb}, {grid.q, grid.p});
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

// Runs under mpirun, on whatever workers the runtime finds.

#include "scalapack.hpp"

#include "apps/linalg/not_positive_definite.hpp"
#include "apps/linalg/reference.hpp"

namespace orrery::testing {
namespace {

using ScalapackMatrix = bench::ScalapackMatrix<>;
using linalg::Op;

/// Large enough that tiles are pinned for a GPU, and are past MPI's limit for eager messages.
constexpr std::int64_t tile = 96;
/// ScaLAPACK's own, so that the two share no layout.
constexpr int block = 32;

class UnderMpirun : public ::testing::Test {
 protected:
  ScalapackMatrix scatter(const Dense& A) const {
    ScalapackMatrix local{blacs, static_cast<int>(A.size().rows), static_cast<int>(A.size().cols), block};
    local.for_each([&](int i, int j, double& entry) { entry = A(i, j); });
    return local;
  }

  Dense gather(ScalapackMatrix& local, Size size) {
    Dense whole{size};
    local.for_each([&](int i, int j, double entry) { whole(i, j) = entry; });
    runtime.all_reduce(std::span{&whole(0, 0), static_cast<std::size_t>(size.rows * size.cols)});
    return whole;
  }

  template <class T>
  void expect_factor(const Dense& input, const Dense& expected, BlockCyclic layout) {
    auto A = tiled<T>(runtime, input, {tile, tile}, layout);
    linalg::cholesky(A);
    runtime.wait();
    EXPECT_TRUE(agrees(A, expected, input.size().rows));
  }

  template <class T>
  void expect_product(const Dense& a, Op op_a, const Dense& b, Op op_b, double beta, const Dense& c,
                      const Dense& expected) {
    const auto A = tiled<T>(runtime, a, {tile, tile}, grid);
    const auto B = tiled<T>(runtime, b, {tile, tile}, grid);
    auto C = tiled<T>(runtime, c, {tile, tile}, grid);
    linalg::gemm<T>(alpha, A, op_a, B, op_b, beta, C);
    runtime.wait();
    EXPECT_TRUE(agrees(C, expected, oriented(a.size(), op_a).cols));
  }

  static constexpr double alpha = 1.5;
  Runtime runtime{mpi::world()};
  BlockCyclic grid = linalg::choose_grid(runtime.ranks());
  bench::BlacsGrid blacs{grid.q, grid.p};
};

TEST_F(UnderMpirun, CholeskyAgreesWithPdpotrfInBothTriangles) {
  for (const std::int64_t n : {std::int64_t{1}, tile - 1, tile + 1, std::int64_t{389}}) {
    const Dense input = positive_definite_matrix(n);
    ScalapackMatrix peer = scatter(input);
    EXPECT_EQ(peer.potrf(), 0);
    const Dense expected = gather(peer, input.size());
    expect_factor<double>(input, expected, grid);
    expect_factor<float>(input, expected, {1, runtime.ranks()});
  }
}

TEST_F(UnderMpirun, GemmAgreesWithPdgemm) {
  const auto letter = [](Op op) { return op == Op::none ? 'N' : 'T'; };
  const Dense c = random_matrix({211, tile + 1}, 3);
  for (const Op op_a : {Op::none, Op::transpose}) {
    for (const Op op_b : {Op::none, Op::transpose}) {
      const Dense a = random_matrix(oriented({c.size().rows, 293}, op_a), 1);
      const Dense b = random_matrix(oriented({293, c.size().cols}, op_b), 2);
      for (const double beta : {0.0, -0.5}) {
        ScalapackMatrix peer = scatter(c);
        peer.gemm(alpha, scatter(a), letter(op_a), scatter(b), letter(op_b), beta);
        const Dense expected = gather(peer, c.size());
        expect_product<double>(a, op_a, b, op_b, beta, c, expected);
        expect_product<float>(a, op_a, b, op_b, beta, c, expected);
      }
    }
  }
}

TEST_F(UnderMpirun, AllRanksNameTheMinorThatPdpotrfNamesAndThenWorkAgain) {
  constexpr std::int64_t n = 3 * tile + 5;
  for (const std::int64_t minor : {std::int64_t{1}, tile + 7, n}) {
    Dense input = positive_definite_matrix(n);
    input(minor - 1, minor - 1) = -1;
    EXPECT_EQ(scatter(input).potrf(), minor);
    expect_failure_and_recovery<double>(runtime, grid, n, tile, minor, -1);
    expect_failure_and_recovery<float>(runtime, grid, n, tile, minor, -1);
  }
}

TEST_F(UnderMpirun, ANanPivotFailsOnAllRanks) {
  expect_failure_and_recovery<double>(runtime, grid, 2 * tile, tile, tile + 7,
                                      std::numeric_limits<double>::quiet_NaN());
}

}  // namespace
}  // namespace orrery::testing

#include <atomic>
#include <cmath>
#include <limits>

#include <orrery/linalg.hpp>

#include "devices/opencl/fixture.hpp"
#include "support/world.hpp"

namespace orrery::linalg {
namespace {

using Index = std::int64_t;
using Entries = std::function<double(Index, Index)>;

constexpr double unread = std::numeric_limits<double>::quiet_NaN();

double scattered(Index i, Index j) { return static_cast<double>((i * 7 + j * 13 + i * j) % 9 - 4); }

/// Lower triangular, and well conditioned.
double factor(Index i, Index j) {
  if (i == j) return static_cast<double>(4 + i % 3);
  return i > j ? scattered(i, j) / 32 : 0;
}

Entries transposed(const Entries& a) {
  return [=](Index i, Index j) { return a(j, i); };
}

Entries product(const Entries& a, const Entries& b, Index depth) {
  return [=](Index i, Index j) {
    double sum = 0;
    for (Index k = 0; k < depth; ++k) sum += a(i, k) * b(k, j);
    return sum;
  };
}

Entries lower_only(const Entries& a) {
  return [=](Index i, Index j) { return i >= j ? a(i, j) : unread; };
}

/// How many entries are not as expected.
template <class T>
int mismatches(const TiledMatrix<T>& matrix, Tiles which, const Entries& expected, double tolerance) {
  std::atomic<int> count = 0;
  matrix.read_local(which, [&](MatrixView<const T> tile, Index row, Index col) {
    for (Index j = 0; j < tile.cols; ++j) {
      for (Index i = 0; i < tile.rows; ++i) {
        const double wanted = expected(row + i, col + j);
        if (!(std::isnan(wanted) ? std::isnan(tile(i, j)) : std::abs(tile(i, j) - wanted) <= tolerance))
          ++count;
      }
    }
  });
  return count;
}

class OpenClLinalg : public testing::OpenClTest {
 protected:
  void SetUp() override {
    if (TEST_HAS_CLBLAST == 0) GTEST_SKIP() << "CLBlast is not installed";
    OpenClTest::SetUp();
  }

  /// With a tile that is halved twice, and ragged edges.
  template <class T>
  void factor_and_solve(int devices) {
    constexpr Index n = 230;
    constexpr Index tile = 100;
    Runtime runtime{only_opencl(devices)};
    TiledMatrix<T> A{runtime, {n, n}, {tile, tile}};
    TiledMatrix<T> B{runtime, {n, 3}, {tile, tile}};
    const Entries a = product(factor, transposed(factor), n);
    A.generate(lower_only(a), Tiles::lower);
    B.generate(product(a, scattered, n));
    warm_up<T>(runtime, tile);
    cholesky(A);
    cholesky_solve(A, B);
    runtime.wait();
    constexpr double tolerance = n * 4 * std::numeric_limits<T>::epsilon();
    EXPECT_EQ(mismatches(A, Tiles::lower, lower_only(factor), tolerance), 0);
    EXPECT_EQ(mismatches(B, Tiles::all, scattered, tolerance), 0);
  }
};

TEST_F(OpenClLinalg, GemmOfEightByEightTilesIsRightOnADeviceThatHoldsThree) {
  constexpr Index tile = 24;
  constexpr Index n = 8 * tile;
  Settings settings = only_opencl();
  settings.device_memory = 3 * tile * tile * sizeof(double);
  Runtime runtime{settings};
  EXPECT_EQ(choose_tile(runtime, n), tile);
  TiledMatrix<double> A{runtime, {n, n}, {tile, tile}};
  TiledMatrix<double> B{runtime, {n, n}, {tile, tile}};
  TiledMatrix<double> C{runtime, {n, n}, {tile, tile}};
  A.generate(scattered);
  B.generate(factor);
  C.generate([](Index, Index) { return unread; });
  gemm(1, A, Op::none, B, Op::none, 0, C);
  runtime.wait();
  EXPECT_EQ(mismatches(C, Tiles::all, product(scattered, factor, n), 0), 0);
  EXPECT_GT(runtime.statistics().evictions, 8 * 8 * 8);
}

TEST_F(OpenClLinalg, AProductWithLongSumsOrAFactorOfZeroNeedsNoCore) {
  Runtime runtime{only_opencl()};
  TiledMatrix<double> A{runtime, {20, 400}, {24, 24}};
  TiledMatrix<double> C{runtime, {20, 20}, {24, 24}};
  A.generate(scattered);
  gemm(0.5, A, A.transposed(), 0, C.transposed());
  gemm(0, A, A.transposed(), 2, C);
  runtime.wait();
  EXPECT_EQ(mismatches(C, Tiles::all, product(scattered, transposed(scattered), 400), 0), 0);
}

TEST_F(OpenClLinalg, CholeskySolvesInDoubleOnAllTheDevicesAndLeavesTheUpperTriangle) {
  factor_and_solve<double>(device_count);
}

TEST_F(OpenClLinalg, CholeskySolvesInSinglePrecision) { factor_and_solve<float>(1); }

TEST_F(OpenClLinalg, CholeskyNamesTheFirstMinorThatIsNotPositiveDefinite) {
  Runtime runtime{only_opencl()};
  for (const double pivot : {-1.0, 0.0, unread}) {
    TiledMatrix<double> A{runtime, {200, 200}, {100, 100}};
    A.generate([&](Index i, Index j) { return i != j ? 0 : (i < 170 ? 1 : pivot); }, Tiles::lower);
    cholesky(A);
    EXPECT_THAT(testing::message_of<TaskError>([&] { runtime.wait(); }),
                ::testing::HasSubstr("leading minor 171 "));
  }
}

TEST(ChooseTile, SeveralTilesFitOnTheSmallestDeviceThatIsWorthUsing) {
  const auto tile_for = [](std::size_t device_memory, int cpus) {
    Index tile = 0;
    testing::run_world({.cpus = cpus, .devices = 1, .device_memory = device_memory},
                       [&](Runtime& runtime) { tile = choose_tile(runtime, 2003); });
    return tile;
  };
  EXPECT_EQ(tile_for(1 << 30, 1), 512);
  EXPECT_EQ(tile_for(4 << 20, 1), 256);
  EXPECT_EQ(tile_for(3 * 8 * 10 * 10, 0), 10);
  EXPECT_EQ(tile_for(3 * 8 * 10 * 10, 1), 288) << "as for the core alone";
}

}  // namespace
}  // namespace orrery::linalg

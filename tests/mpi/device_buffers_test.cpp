// Cholesky with GPU memory given straight to MPI. It needs a GPU and a CUDA-aware MPI.

#include <iostream>

#include <gmock/gmock.h>
#include <orrery/linalg.hpp>
#include <orrery/mpi.hpp>

namespace orrery {
namespace {

/// Returns the bytes that all ranks sent from their GPUs' memory, and those that they received there.
std::array<std::uint64_t, 2> factor_on_gpus(const char* device_buffers) {
  Runtime runtime{mpi::world(), {.cpus = 0, .cuda = 1, .device_buffers = device_buffers}};
  constexpr std::int64_t n = 3000;
  TiledMatrix<double> A{runtime, {n, n}, {256, 256}, linalg::choose_grid(runtime.ranks())};
  A.generate([](auto i, auto j) { return std::min(i, j) + 1; });  // Its factor is all ones.
  linalg::cholesky(A);
  runtime.wait();

  double error = 0;
  for (std::int64_t j = 0; j < A.tiles().cols; ++j) {
    for (std::int64_t i = j; i < A.tiles().rows; ++i) {
      if (A.owner({i, j}) != runtime.rank()) continue;
      const auto tile = runtime.read(A(i, j));
      for (std::int64_t col = 0; col < tile->cols; ++col) {
        for (std::int64_t row = i == j ? col : 0; row < tile->rows; ++row)
          error += std::abs((*tile)(row, col) - 1);
      }
    }
  }
  EXPECT_LT(error, 1e-9);
  std::array bytes{runtime.statistics().bytes_sent_from_devices,
                   runtime.statistics().bytes_received_on_devices};
  runtime.all_reduce(std::span{bytes});
  return bytes;
}

TEST(DeviceBuffers, CholeskyIsRightEitherWay) {
  try {
    EXPECT_THAT(factor_on_gpus("direct"), ::testing::Each(::testing::Gt(0U)));
  } catch (const SettingError& refusal) {
    GTEST_SKIP() << refusal.what();
  }
  EXPECT_THAT(factor_on_gpus("staged"), ::testing::Each(0U));
  std::cout << "auto chose " << (factor_on_gpus("auto")[0] != 0 ? "direct" : "staged") << '\n';
}

}  // namespace
}  // namespace orrery

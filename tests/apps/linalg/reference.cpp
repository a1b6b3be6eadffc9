#include "apps/linalg/reference.hpp"

#include <cmath>
#include <limits>
#include <mutex>
#include <random>

namespace orrery::testing {

using linalg::Op;

Dense random_matrix(Size size, unsigned seed) {
  std::mt19937 random{seed};
  Dense A{size};
  for (std::int64_t j = 0; j < size.cols; ++j) {
    for (std::int64_t i = 0; i < size.rows; ++i) A(i, j) = static_cast<double>(random() % 2049) / 1024 - 1;
  }
  return A;
}

Dense positive_definite_matrix(std::int64_t n) {
  Dense A = random_matrix({n, n}, 1);
  for (std::int64_t j = 0; j < n; ++j) {
    // The eigenvalues of the random part lie within about 1.2 sqrt(n).
    A(j, j) += std::ceil(2 * std::sqrt(n));
    for (std::int64_t i = 0; i < j; ++i) A(i, j) = A(j, i);
  }
  return A;
}

Size oriented(Size size, Op op) { return op == Op::none ? size : Size{size.cols, size.rows}; }

Dense reference_cholesky(Dense A) {
  const std::int64_t n = A.size().rows;
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = j; i < n; ++i) {
      for (std::int64_t k = 0; k < j; ++k) A(i, j) -= A(i, k) * A(j, k);
      A(i, j) = i == j ? std::sqrt(A(j, j)) : A(i, j) / A(j, j);
    }
  }
  return A;
}

Dense reference_solve(const Dense& L, Dense B) {
  const auto [n, cols] = B.size();
  for (std::int64_t c = 0; c < cols; ++c) {
    for (std::int64_t i = 0; i < n; ++i) {
      for (std::int64_t k = 0; k < i; ++k) B(i, c) -= L(i, k) * B(k, c);
      B(i, c) /= L(i, i);
    }
    for (std::int64_t i = n - 1; i >= 0; --i) {
      for (std::int64_t k = i + 1; k < n; ++k) B(i, c) -= L(k, i) * B(k, c);
      B(i, c) /= L(i, i);
    }
  }
  return B;
}

Dense reference_gemm(double alpha, const Dense& A, Op op_a, const Dense& B, Op op_b, double beta, Dense C) {
  for (std::int64_t j = 0; j < C.size().cols; ++j) {
    for (std::int64_t i = 0; i < C.size().rows; ++i) {
      double sum = 0;
      for (std::int64_t k = 0; k < oriented(A.size(), op_a).cols; ++k)
        sum += (op_a == Op::none ? A(i, k) : A(k, i)) * (op_b == Op::none ? B(k, j) : B(j, k));
      C(i, j) = alpha * sum + (beta == 0 ? 0 : beta * C(i, j));
    }
  }
  return C;
}

template <class T>
::testing::AssertionResult agrees(const TiledMatrix<T>& actual, const Dense& expected, std::int64_t terms,
                                  Tiles which) {
  const double tolerance = 8 * static_cast<double>(terms) * std::numeric_limits<T>::epsilon();
  auto result = ::testing::AssertionSuccess();
  std::int64_t compared = 0;
  std::mutex mutex;
  actual.read_local(which, [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
    const std::scoped_lock lock{mutex};
    for (std::int64_t j = 0; j < tile.cols; ++j) {
      for (std::int64_t i = which == Tiles::lower && row == col ? j : 0; i < tile.rows; ++i, ++compared) {
        const double wanted = expected(row + i, col + j);
        const bool is_right =
            std::isnan(wanted) ? std::isnan(tile(i, j)) : std::abs(tile(i, j) - wanted) <= tolerance;
        if (is_right || !result) continue;
        result = ::testing::AssertionFailure()
                 << "entry (" << row + i << ", " << col + j << ") of " << expected.size().rows << " x "
                 << expected.size().cols << " is " << tile(i, j) << ", not " << wanted;
      }
    }
  });
  actual.runtime().all_reduce(std::span{&compared, 1});
  const auto [rows, cols] = expected.size();
  if (compared != (which == Tiles::all ? rows * cols : rows * (rows + 1) / 2))
    return ::testing::AssertionFailure()
           << "the ranks own " << compared << " entries of " << rows << " x " << cols;
  return result;
}

template ::testing::AssertionResult agrees(const TiledMatrix<float>&, const Dense&, std::int64_t, Tiles);
template ::testing::AssertionResult agrees(const TiledMatrix<double>&, const Dense&, std::int64_t, Tiles);

}  // namespace orrery::testing

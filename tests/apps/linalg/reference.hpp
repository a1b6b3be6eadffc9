// Plain sequential linear algebra in double precision, to compare with. It uses no BLAS.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include <orrery/linalg.hpp>

namespace orrery::testing {

/// A whole matrix, which every rank has alike.
class Dense {
 public:
  explicit Dense(Size size, double value = 0) : size_{size}, entries_(size.rows * size.cols, value) {}

  Size size() const { return size_; }
  double& operator()(std::int64_t i, std::int64_t j) { return entries_[i + j * size_.rows]; }
  double operator()(std::int64_t i, std::int64_t j) const { return entries_[i + j * size_.rows]; }

 private:
  Size size_;
  std::vector<double> entries_;
};

/// Entries in [-1, 1], which a float holds exactly.
Dense random_matrix(Size size, unsigned seed);
/// Symmetric and well conditioned, with entries that a float holds exactly.
Dense positive_definite_matrix(std::int64_t n);

Size oriented(Size size, linalg::Op op);
/// Reads and replaces only the lower triangle.
Dense reference_cholesky(Dense A);
/// Reads only the lower triangle of L.
Dense reference_solve(const Dense& L, Dense B);
/// Does not read C if beta is 0.
Dense reference_gemm(double alpha, const Dense& A, linalg::Op op_a, const Dense& B, linalg::Op op_b,
                     double beta, Dense C);

template <class T>
TiledMatrix<T> tiled(Runtime& runtime, const Dense& A, Size tile, const Distribution& distribution,
                     Tiles which = Tiles::all) {
  TiledMatrix<T> result{runtime, A.size(), tile, distribution};
  result.generate([&](std::int64_t i, std::int64_t j) { return A(i, j); }, which);
  return result;
}

/// Collective. Whether every entry is as expected, up to the rounding of a sum of so many terms of order 1. A
/// NaN agrees only with a NaN. With `Tiles::lower`, the entries above the diagonal do not count.
template <class T>
::testing::AssertionResult agrees(const TiledMatrix<T>& actual, const Dense& expected, std::int64_t terms,
                                  Tiles which = Tiles::all);

}  // namespace orrery::testing

#pragma once

#include <cstdint>

#include "kernels/kernels.hpp"

namespace orrery::linalg {

/// B = B L^-T. A library's solve is far slower than its product, so nearly all the work is made a product:
/// `subtract(x, y, z)` is z -= x y^T, and `solve(l, b)` gets at most `narrow` columns.
template <class T>
void solve_by_halves(MatrixView<const T> l, MatrixView<T> b, std::int64_t narrow, const auto& solve,
                     const auto& subtract) {
  if (b.cols <= narrow) return solve(l, b);
  const std::int64_t left = (b.cols / 2 + narrow - 1) / narrow * narrow;
  const std::int64_t right = b.cols - left;
  const MatrixView<T> b1 = b.block(0, 0, b.rows, left);
  const MatrixView<T> b2 = b.block(0, left, b.rows, right);
  solve_by_halves(l.block(0, 0, left, left), b1, narrow, solve, subtract);
  subtract(b1, l.block(left, 0, right, left), b2);
  solve_by_halves(l.block(left, left, right, right), b2, narrow, solve, subtract);
}

}  // namespace orrery::linalg

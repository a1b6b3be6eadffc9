// A panel is factored by LAPACK or cuSOLVER, which need its pieces in one array.
#pragma once

#include <vector>

#include <orrery/orrery.hpp>

#include "kernels/operations.hpp"

namespace orrery::linalg {

template <class Pieces>
std::int64_t total_rows(const Pieces& pieces) {
  std::int64_t rows = 0;
  for (const auto& piece : pieces) rows += piece.rows();
  return rows;
}

/// Stacks the pieces in `room`, calls `factor` with that matrix, and copies it back.
template <class T>
void on_stacked(Blas<T>& blas, const std::vector<Operand<T>>& pieces, VectorView<T> room,
                const auto& factor) {
  const Operand<T> stack = MatrixView<T>{room.data, total_rows(pieces), pieces.front().cols()};
  const auto for_each_piece = [&](const auto& copy) {
    std::int64_t first = 0;
    for (const Operand<T>& piece : pieces) {
      copy(piece, stack.block(first, 0, piece.rows(), piece.cols()));
      first += piece.rows();
    }
  };
  for_each_piece([&](Operand<T> piece, Operand<T> stacked) { Operations<T>::copy(blas, piece, stacked); });
  factor(stack);
  for_each_piece([&](Operand<T> piece, Operand<T> stacked) { Operations<T>::copy(blas, stacked, piece); });
}

}  // namespace orrery::linalg

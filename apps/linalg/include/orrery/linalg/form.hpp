// How stored entries stand for a matrix. CUDA kernels include this file, so it is C++17.
#pragma once

#include <cstdint>

#include <orrery/views.hpp>

namespace orrery::linalg {

/// Says whether a matrix is used as it is, transposed, conjugated, or both, which is its adjoint.
enum class Op : std::uint8_t { none = 0, transpose = 1, conjugate = 2, adjoint = 3 };

/// Returns the effect of applying both.
ORRERY_ANYWHERE constexpr Op operator*(Op a, Op b) {
  return static_cast<Op>(static_cast<int>(a) ^ static_cast<int>(b));
}

/// The side from which a matrix multiplies another.
enum class Side : std::uint8_t { left, right };

/// Says what a matrix has besides the entries that are stored.
enum class Structure : std::uint8_t {
  general,     ///< All entries are stored.
  triangular,  ///< One triangle is stored, and the other is zero.
  unit,        ///< Likewise, but the diagonal is not stored either, and is all ones.
  symmetric,   ///< One triangle is stored, and the other is its transpose.
  hermitian    ///< One triangle is stored, and the other is its adjoint. The diagonal is real.
};

/// Says how a block of stored entries stands for a matrix: first its structure applies, and then `op`.
struct Form {
  Op op = Op::none;
  Structure structure = Structure::general;
  /// Which triangle of the block is stored, unless it is general.
  bool stores_lower = true;

  ORRERY_ANYWHERE constexpr bool is_transposed() const { return op == Op::transpose || op == Op::adjoint; }
  ORRERY_ANYWHERE constexpr bool is_conjugated() const { return op == Op::conjugate || op == Op::adjoint; }
  ORRERY_ANYWHERE constexpr bool is_general() const { return structure == Structure::general; }
  ORRERY_ANYWHERE constexpr bool is_triangular() const {
    return structure == Structure::triangular || structure == Structure::unit;
  }
  ORRERY_ANYWHERE constexpr bool is_mirrored() const { return !is_general() && !is_triangular(); }
  /// Returns whether the stored triangle is the lower one once `op` has been applied.
  ORRERY_ANYWHERE constexpr bool is_lower() const { return stores_lower != is_transposed(); }
  /// Returns whether the block's entry in row `i` and column `j` is stored.
  ORRERY_ANYWHERE constexpr bool stores(std::int64_t i, std::int64_t j) const {
    return is_general() || (i == j ? structure != Structure::unit : (i > j) == stores_lower);
  }
};

/// A block of stored entries, and its form. The numbers refer to the storage, before `op` applies.
struct Region {
  std::int64_t row = 0;
  std::int64_t col = 0;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  Form form;

  /// Returns the number of rows of the matrix that it stands for.
  ORRERY_ANYWHERE constexpr std::int64_t height() const { return form.is_transposed() ? cols : rows; }
  /// Returns the number of columns of the matrix that it stands for.
  ORRERY_ANYWHERE constexpr std::int64_t width() const { return form.is_transposed() ? rows : cols; }
  /// Returns the region of a block of that matrix. Only a block that starts on the diagonal keeps the
  /// structure.
  constexpr Region block(std::int64_t i, std::int64_t j, std::int64_t m, std::int64_t n) const {
    const Form of_block = i == j ? form : Form{form.op};
    return form.is_transposed() ? Region{row + j, col + i, n, m, of_block}
                                : Region{row + i, col + j, m, n, of_block};
  }
  /// Returns the region that stands for `op` of that matrix.
  constexpr Region with(Op op) const {
    return {row, col, rows, cols, {form.op * op, form.structure, form.stores_lower}};
  }
  /// Returns the region of which only that matrix's lower or upper triangle is stored.
  constexpr Region as(Structure structure, bool is_lower) const {
    return {row, col, rows, cols, {form.op, structure, is_lower != form.is_transposed()}};
  }
};

}  // namespace orrery::linalg

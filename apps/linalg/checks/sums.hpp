#pragma once

#include <cstdint>
#include <vector>

#include <orrery/residuals.hpp>

namespace orrery::linalg {

// Plain loops over a distributed matrix, independent of the kernels that they check. They take time in
// proportion to its entries. All are collective, and give every rank the same result.

using detail::Column;
using detail::Terms;

inline constexpr const char* sizes_differ = "the sizes of the matrices to check do not match";

/// What the stored entries stand for.
enum class Structure : std::uint8_t { general, lower_triangular, symmetric };

/// op(A) x, where each term of x is multiplied out.
template <class T>
Column multiply(const TiledMatrix<T>& A, Structure structure, Op op, const Column& x);

/// A dot product that is summed tile by tile, with what bounds its rounding error.
struct TiledDot {
  Wide sum = 0;
  Wide of_terms = 0;  ///< The sum of the terms' magnitudes.
  Wide of_tiles = 0;  ///< The sum of the magnitudes of the tiles' sums.

  TiledDot operator+(const TiledDot& other) const {
    return {sum + other.sum, of_terms + other.of_terms, of_tiles + other.of_tiles};
  }
};

/// x^T op(A)
template <class T>
std::vector<TiledDot> dot_with_columns(const Column& x, const TiledMatrix<T>& A, Op op);

/// The 1-norm of S A S for a symmetric A, where the diagonal matrix S = `scale` gives it a unit diagonal.
template <class T>
double scaled_one_norm(const TiledMatrix<T>& A, const std::vector<double>& scale);

/// Estimates the 1-norm of the inverse of S L L^T S, where S has `scale` on its diagonal, by the method of
/// Hager and Higham. The estimate is a lower bound, and usually within a factor of 3. It is infinite if a
/// solve overflows. It takes about five solves with one right-hand side.
template <class T>
double scaled_inverse_norm(const TiledMatrix<T>& L, const std::vector<double>& scale);

}  // namespace orrery::linalg

// Plain loops over a distributed matrix, independent of the kernels that they check. They take time in
// proportion to its entries. All are collective, and give every rank the same result.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include <orrery/residuals.hpp>
#include <orrery/test_matrices.hpp>

#include "kernels/entries.hpp"

namespace orrery::linalg {

using detail::Column;
using detail::Terms;

inline constexpr const char* sizes_differ = "the sizes of the matrices to check do not match";

/// A x, where each term of x is multiplied out.
template <class T>
Column<T> multiply(const TiledView<T>& A, const Column<T>& x);

/// A dot product that is summed tile by tile, with what bounds its rounding error.
template <class T>
struct TiledDot {
  WithPrecision<T, Wide> sum = 0;
  Wide of_terms = 0;  ///< The sum of the terms' magnitudes.
  Wide of_tiles = 0;  ///< The sum of the magnitudes of the tiles' sums.

  TiledDot operator+(const TiledDot& other) const {
    return {sum + other.sum, of_terms + other.of_terms, of_tiles + other.of_tiles};
  }
};

/// x^T A, for a general view
template <class T>
std::vector<TiledDot<T>> dot_with_columns(const Column<T>& x, const TiledView<T>& A);

/// Random signs, so that a row times it estimates the row's 2-norm. The magnitudes differ, between 0.75
/// and 1.25 times `scale(i)`, so that equal errors cannot cancel.
template <class T>
Column<T> probe(std::int64_t size, const auto& scale) {
  Column<T> x(size);
  for (std::int64_t i = 0; i < size; ++i) {
    const double random = random_entry(Stream::probe, i, 0);
    const Wide entry = (random + std::copysign(0.75, random)) * Wide{scale(i)};
    x[i] = {entry, entry * entry};
  }
  return x;
}

template <class T>
Wide total_squares(const Column<T>& x) {
  Wide total = 0;
  for (const Terms<T>& terms : x) total += terms.squares;
  return total;
}

/// Below the smallest normal number, rounding errors no longer shrink with the entries. So each term counts
/// as if its square were larger by this.
template <class T>
inline constexpr Wide least_square =
    Wide{std::numeric_limits<RealOf<T>>::min()} * std::numeric_limits<RealOf<T>>::min();
template <class T>
inline constexpr Wide epsilon_of = std::numeric_limits<RealOf<T>>::epsilon();

/// Double precision has nothing wider to offer, so there a result that rounds to zero is the right one.
template <class T>
void require_no_underflow(bool underflows) {
  if (underflows && std::is_same_v<RealOf<T>, float>)
    throw NumericalError{"the result underflows single precision: scale the inputs, or use double precision"};
}

}  // namespace orrery::linalg

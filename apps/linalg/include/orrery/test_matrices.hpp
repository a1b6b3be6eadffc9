#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <orrery/linalg/numbers.hpp>

namespace orrery::linalg {

/// Which of the independent random matrices.
enum class Stream : std::uint8_t { a, b, probe, imaginary };

/// Uniform in [-0.5, 0.5), and a function of the position alone, so tiles and ranks do not matter.
inline double random_entry(Stream stream, std::int64_t row, std::int64_t col) {
  // The finaliser of SplitMix64.
  std::uint64_t bits = (static_cast<std::uint64_t>(row) << 33 | static_cast<std::uint64_t>(col) << 2 |
                        static_cast<std::uint64_t>(stream)) +
                       1;
  bits *= 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>(static_cast<std::int64_t>((bits ^ (bits >> 31)) >> 11)) * 0x1p-53 - 0.5;
}

/// The random part has eigenvalues within about 0.58 sqrt(n), so this shift makes the matrix positive
/// definite. A dominant diagonal would too, but would hide a lost update from the check.
inline double positive_definite_entry(std::int64_t n, std::int64_t row, std::int64_t col) {
  const double random = random_entry(Stream::a, std::max(row, col), std::min(row, col));
  return row == col ? random + std::sqrt(static_cast<double>(n)) + 1 : random;
}

/// `random_entry` in any of the four types. A complex number has an independent imaginary part.
template <Number T>
T random_number(Stream stream, std::int64_t row, std::int64_t col) {
  if constexpr (is_complex<T>) {
    return T(random_entry(stream, row, col),
             random_entry(Stream::imaginary, row, 4 * col + static_cast<int>(stream)));
  } else {
    return static_cast<T>(random_entry(stream, row, col));
  }
}

/// `positive_definite_entry` in any of the four types. The complex matrix is Hermitian.
template <Number T>
T positive_definite_number(std::int64_t n, std::int64_t row, std::int64_t col) {
  if constexpr (is_complex<T>) {
    if (row == col) return T(positive_definite_entry(2 * n, row, col));
    return row > col ? random_number<T>(Stream::a, row, col)
                     : std::conj(random_number<T>(Stream::a, col, row));
  } else {
    return static_cast<T>(positive_definite_entry(n, row, col));
  }
}

}  // namespace orrery::linalg

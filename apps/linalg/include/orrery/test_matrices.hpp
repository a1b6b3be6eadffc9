#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace orrery::linalg {

/// Which of the independent random matrices.
enum class Stream : std::uint8_t { a, b, probe };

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

}  // namespace orrery::linalg

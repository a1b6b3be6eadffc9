#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/matrix_reader.hpp"

namespace orrery::io {

/// Finds the entries of a file that lose digits because they are below the range of single precision. Beside
/// a normal number in its row and in its column, such an entry loses no more than that number does by
/// rounding.
class Underflows {
 public:
  Underflows(std::string path, const MatrixHeader& header);

  static bool loses_digits(double value);

  void note(std::span<const MatrixEntry> entries);
  /// After the last entry. Throws InputError if one is lost that has no such neighbours, and reads the file
  /// again to find it.
  void require_negligible(MatrixReader& reader) const;
  /// Empty if no entry underflows.
  std::string warning() const;

 private:
  std::string path_;
  MatrixHeader header_;
  /// Whether each has a normal number.
  std::vector<bool> rows_;
  std::vector<bool> cols_;
  std::optional<MatrixEntry> first_;
  std::int64_t count_ = 0;
};

}  // namespace orrery::io

#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "io/output_file.hpp"

namespace orrery::io {

/// Writes a dense matrix in bounded memory. Without commit(), an existing file is left as it was.
/// Failures to write are InputErrors; a wrong number of values is a std::logic_error.
class MatrixWriter {
 public:
  /// NumPy if the name ends in .npy, in any case; otherwise a Matrix Market array.
  /// Throws at once if the file cannot be written.
  MatrixWriter(const std::filesystem::path& path, std::int64_t rows, std::int64_t cols,
               bool single_precision);

  /// The next values in column-major order, narrowed to float in single precision. Text loses nothing.
  void append(std::span<const double> values);

  /// Puts the file in place. Call once, after the last value.
  void commit();

 private:
  void append_text(double value);
  void flush();

  OutputFile file_;
  bool npy_;
  bool single_precision_;
  std::int64_t missing_values_;
  std::string pending_;
};

}  // namespace orrery::io

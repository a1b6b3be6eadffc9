#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "io/matrix_reader.hpp"
#include "io/output_file.hpp"

namespace orrery::io {

enum class OutputFormat : std::uint8_t { market, csv, npy, hdf5 };

/// By the name's ending, in any case.
OutputFormat output_format(const std::filesystem::path& path);
/// The others store a matrix column by column.
inline bool is_row_major(OutputFormat format) {
  return format == OutputFormat::csv || format == OutputFormat::hdf5;
}

/// Writes a dense matrix in bounded memory. Without commit(), an existing file is left as it was.
/// Failures to write are InputErrors; a wrong number of values is a std::logic_error.
class MatrixWriter {
 public:
  /// Throws at once if the file cannot be written.
  MatrixWriter(const std::filesystem::path& path, std::int64_t rows, std::int64_t cols, bool single_precision,
               bool complex = false);

  /// The next values in the file's order, narrowed to float in single precision. A complex value is two
  /// numbers. Text loses nothing.
  void append(std::span<const double> numbers);

  /// Whether it is a regular file in a binary format.
  bool has_places() const;
  /// In place of `append`, for such a file: makes it whole, with zeros for the values, and returns their
  /// offset. The caller then writes them through `file()`.
  std::int64_t lay_out();
  OutputFile& file() { return file_; }

  /// Puts the file in place. Call once, after the last value.
  void commit();

 private:
  void start();
  void append_text(double number);
  void flush();

  std::filesystem::path path_;
  OutputFile file_;
  OutputFormat format_;
  MatrixHeader header_;
  std::int64_t all_numbers_;
  std::int64_t numbers_ = 0;
  std::string pending_;
};

}  // namespace orrery::io

// NumPy's .npy format.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/input_file.hpp"
#include "io/matrix_reader.hpp"

namespace orrery::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// One of the dtypes that can be read.
struct NpyType {
  std::string_view name;  ///< As in a header, with no byte order.
  std::int64_t bytes = 0;
  /// A complex value gives two numbers.
  void (*decode)(std::span<const char> stored, std::endian byte_order, double* numbers) = nullptr;
};

/// Null if there is none of that name.
const NpyType* find_npy_type(std::string_view name);

/// What precedes the values in a .npy file.
struct NpyHeader {
  MatrixHeader matrix;
  const NpyType* type = nullptr;
  bool column_major = false;
  std::endian byte_order = std::endian::native;
  std::int64_t size = 0;  ///< The offset of the first value.
};

/// Reads format versions 1 to 3. A 1-D array is one column.
NpyHeader read_npy_header(const InputFile& file);

/// The bytes that precede a column-major matrix in this machine's byte order.
std::string format_npy_header(std::int64_t rows, std::int64_t cols, bool single_precision,
                              bool complex = false);

/// Reads the header of a NumPy file, and checks the file's size against it.
std::unique_ptr<MatrixReader> open_npy(InputFile file);

}  // namespace orrery::io

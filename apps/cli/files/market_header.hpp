#pragma once

#include <cstdint>

#include "files/input_file.hpp"
#include "files/line_reader.hpp"
#include "files/matrix_reader.hpp"

namespace orrery::cli {

/// The banner and size line of a Matrix Market file.
struct MarketHeader {
  MatrixHeader matrix;
  bool coordinate = false;   ///< Otherwise an array, in column-major order.
  std::int64_t entries = 0;  ///< How many the file must hold.
};

/// Reads from the start of `file`, and leaves `lines` on the size line.
MarketHeader read_market_header(const InputFile& file, LineReader& lines);

}  // namespace orrery::cli

#pragma once

#include <cstdint>

#include "io/input_file.hpp"
#include "io/line_reader.hpp"
#include "io/matrix_reader.hpp"

namespace orrery::io {

/// The banner and size line of a Matrix Market file.
struct MarketHeader {
  MatrixHeader matrix;
  bool coordinate = false;   ///< Otherwise an array, in column-major order.
  std::int64_t entries = 0;  ///< How many the file must hold.
};

/// Reads from the start of `file`, and leaves `lines` on the size line.
MarketHeader read_market_header(const InputFile& file, LineReader& lines);

}  // namespace orrery::io

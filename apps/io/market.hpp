// The Matrix Market format.
#pragma once

#include <cstdint>
#include <memory>

#include "io/input_file.hpp"
#include "io/line_reader.hpp"
#include "io/matrix_reader.hpp"

namespace orrery::io {

/// What else an entry stands for: nothing, or its mirror image as it is, conjugated or negated.
enum class Symmetry : std::uint8_t { general, symmetric, hermitian, skew };

/// The banner and size line of a Matrix Market file.
struct MarketHeader {
  MatrixHeader matrix;
  bool coordinate = false;  ///< Otherwise an array, in column-major order.
  bool pattern = false;     ///< The entries have no values, and stand for ones.
  Symmetry symmetry = Symmetry::general;
  std::int64_t entries = 0;  ///< How many the file must hold.
};

/// Whether a banner comes before all but blank lines and comments.
bool has_market_banner(const InputFile& file);

/// Reads from the start of `file`, and leaves `lines` on the size line.
MarketHeader read_market_header(const InputFile& file, LineReader& lines);

/// Reads from the size line to the end of the file. Entries stay in the triangle where the file has them.
/// Returns a warning, or an empty text.
std::string read_market_entries(const MarketHeader& header, LineReader& lines, const EntrySink& sink);

/// Reads the header of a Matrix Market file.
std::unique_ptr<MatrixReader> open_market(InputFile file);

}  // namespace orrery::io

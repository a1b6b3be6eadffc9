#pragma once

#include "io/line_reader.hpp"
#include "io/market_header.hpp"
#include "io/matrix_reader.hpp"

namespace orrery::io {

/// Reads from the size line to the end of the file. Entries stay in the triangle where the file has them.
/// Returns a warning, or an empty text.
std::string read_market_entries(const MarketHeader& header, LineReader& lines, const EntrySink& sink);

}  // namespace orrery::io

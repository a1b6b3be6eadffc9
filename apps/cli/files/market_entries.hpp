#pragma once

#include "files/line_reader.hpp"
#include "files/market_header.hpp"
#include "files/matrix_reader.hpp"

namespace orrery::cli {

/// Reads from the size line to the end of the file. Entries stay in the triangle where the file has them.
/// Returns a warning, or an empty text.
std::string read_market_entries(const MarketHeader& header, LineReader& lines, const EntrySink& sink);

}  // namespace orrery::cli

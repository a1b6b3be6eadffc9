#pragma once

#include <orrery/linalg/tuning.hpp>

namespace orrery::linalg {

// Both are collective.

std::int64_t choose_tile_for(Runtime& runtime, Algorithm algorithm, Size size, std::size_t entry_bytes);
/// The most tiles of this height in a leaf of QR's tree.
std::int64_t choose_leaf(Runtime& runtime, std::int64_t tile, std::size_t tile_bytes);

}  // namespace orrery::linalg

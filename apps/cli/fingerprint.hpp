#pragma once

#include <cstdint>

#include <orrery/tiled_matrix.hpp>

namespace orrery::cli {

/// Collective. A hash of `seed` and the entries, which depends on the tile size but not on the ranks. With
/// `Tiles::lower`, the entries above the diagonal do not count.
template <class T>
std::uint64_t fingerprint(const TiledMatrix<T>& A, Tiles which, std::uint64_t seed = 0);

}  // namespace orrery::cli

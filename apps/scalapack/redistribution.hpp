#pragma once

#include <orrery/tiled_matrix.hpp>

#include "grid.hpp"
#include "submatrix.hpp"

namespace orrery::scalapack {

/// Which entries of a submatrix the tiles stand for.
enum class Entries : std::uint8_t { all, lower, upper_transposed };

enum class Direction : std::uint8_t { into_tiles, out_of_tiles };

/// Collective. Copies between a submatrix in the program's local array and tiles of any size and
/// distribution, of which it holds a few at a time. It touches no other entries, and writes the array only
/// `out_of_tiles`. If some rank cannot hold a tile, it returns false on all, or ends the job if the arrays
/// have begun to change.
template <class T>
bool redistribute(Grid& grid, const Submatrix& submatrix, Entries entries, Direction direction,
                  TiledMatrix<T>& tiles);

}  // namespace orrery::scalapack

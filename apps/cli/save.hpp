#pragma once

#include <orrery/tiled_matrix.hpp>

#include "io/matrix_writer.hpp"

namespace orrery::cli {

/// Collective. Rank 0, which alone has the writer, takes one column of tiles at a time, and commits the file.
/// With `Tiles::lower`, the entries above the diagonal are written as zeros. Throws InputError.
template <class T>
void save(const TiledMatrix<T>& A, Tiles which, io::MatrixWriter* writer);

}  // namespace orrery::cli

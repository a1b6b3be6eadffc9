// A lone rank computes a result block by block, so that a block stays in a small memory while panels pass
// through.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <orrery/linalg/blas.hpp>

#include "cuts.hpp"

namespace orrery::linalg {

/// That step, or else all `count` steps. Throws UsageError if there is no such step among them.
Range steps_of(Step only, std::int64_t count);

struct Block {
  Range rows;
  Range cols;
};

/// Column by column.
std::vector<Block> blocks_of(Size tiles, Tiles which, std::int64_t side);

/// The tiles on and below the diagonal, by their distance from the top left corner. A factorisation needs
/// them in about that order.
std::vector<TileIndex> lower_tiles_from_corner(std::int64_t tiles);

/// Its index, if the rank has just one.
std::optional<int> only_cuda_worker(const Machine& machine);

/// How many tiles fit the smallest of the workers' memories; infinite if none has a bound.
double room_in_tiles(const Machine& machine, std::size_t tile_bytes);

/// The side of the largest block for so much room.
double block_side(double room);

template <class T>
std::size_t tile_bytes(const TiledView<T>& view) {
  const TiledMatrix<T>& matrix = view.matrix();
  const auto [rows, cols] = matrix.tile_size();
  return Matrix<T>::bytes({std::min(rows, matrix.size().rows), std::min(cols, matrix.size().cols)});
}

}  // namespace orrery::linalg

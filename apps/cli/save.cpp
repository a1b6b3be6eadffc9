#include "save.hpp"

#include "job.hpp"

namespace orrery::cli {
namespace {

template <class T>
void write_tile_column(const TiledMatrix<T>& A, std::int64_t tile_col, Tiles which, MatrixWriter& writer) {
  const std::int64_t first_tile = which == Tiles::lower ? tile_col : 0;
  std::vector<Acquired<MatrixView<const T>>> tiles;
  for (std::int64_t i = first_tile; i < A.tiles().rows; ++i)
    tiles.push_back(A.runtime().read(A(i, tile_col)));

  std::vector<double> column(A.size().rows);
  for (std::int64_t j = 0; j < tiles.front()->cols; ++j) {
    auto next = column.begin() + first_tile * A.tile_size().rows;
    for (const auto& tile : tiles) next = std::copy_n(&(*tile)(0, j), tile->rows, next);
    if (which == Tiles::lower) std::fill_n(column.begin(), tile_col * A.tile_size().cols + j, 0.0);
    writer.append(column);
  }
}

}  // namespace

template <class T>
void save(const TiledMatrix<T>& A, Tiles which, MatrixWriter* writer) {
  Runtime& runtime = A.runtime();
  const auto skipping = runtime.allow_skipping();
  for (std::int64_t j = 0; j < A.tiles().cols; ++j) {
    const auto for_each_tile = [&](auto action) {
      for (std::int64_t i = which == Tiles::lower ? j : 0; i < A.tiles().rows; ++i) {
        if (runtime.rank() == 0 || A.is_here({i, j})) action(A(i, j));
      }
    };
    for_each_tile([&](const auto& tile) { runtime.fetch(tile, 0); });
    together(runtime, [&] {
      if (writer != nullptr) write_tile_column(A, j, which, *writer);
    });
    for_each_tile([&](const auto& tile) { runtime.drop_copies(tile); });
  }
  together(runtime, [&] {
    if (writer != nullptr) writer->commit();
  });
}

template void save(const TiledMatrix<float>&, Tiles, MatrixWriter*);
template void save(const TiledMatrix<double>&, Tiles, MatrixWriter*);

}  // namespace orrery::cli

#include "save.hpp"

#include "runtime_calls.hpp"

namespace orrery::cli {
namespace {

/// How many whole columns to gather at once. They lie outside any memory limit.
std::int64_t strip_width(const Machine& machine, std::int64_t rows) {
  const std::size_t bytes = machine.memory_limit != 0 ? machine.memory_limit / 16 : std::size_t{16} << 20;
  return std::max<std::int64_t>(1, static_cast<std::int64_t>(bytes / sizeof(double)) / rows);
}

/// Holds one tile at a time, so the others may be on disk.
template <class T>
void write_tile_column(const TiledMatrix<T>& A, std::int64_t tile_col, Tiles which,
                       io::MatrixWriter& writer) {
  const std::int64_t rows = A.size().rows;
  const std::int64_t left = tile_col * A.tile_size().cols;
  const std::int64_t cols = std::min(A.tile_size().cols, A.size().cols - left);
  const std::int64_t width = strip_width(A.runtime().machine(), rows);
  std::vector<double> values;
  for (std::int64_t first = 0; first < cols; first += width) {
    values.resize(rows * std::min(width, cols - first));
    const MatrixView<double> strip{values.data(), rows, std::ssize(values) / rows};
    for (std::int64_t i = which == Tiles::lower ? tile_col : 0; i < A.tiles().rows; ++i) {
      const auto tile = A.runtime().read(A(i, tile_col), no_site);
      for (std::int64_t j = 0; j < strip.cols; ++j)
        std::copy_n(&(*tile)(0, first + j), tile->rows, &strip(i * A.tile_size().rows, j));
    }
    for (std::int64_t j = 0; which == Tiles::lower && j < strip.cols; ++j)
      std::fill_n(&strip(0, j), left + first + j, 0.0);
    writer.append(values);
  }
}

}  // namespace

template <class T>
void save(const TiledMatrix<T>& A, Tiles which, io::MatrixWriter* writer) {
  Runtime& runtime = A.runtime();
  const auto skipping = runtime.allow_skipping();
  for (std::int64_t j = 0; j < A.tiles().cols; ++j) {
    const auto for_each_tile = [&](auto action) {
      for (std::int64_t i = which == Tiles::lower ? j : 0; i < A.tiles().rows; ++i) {
        if (runtime.rank() == 0 || A.is_here({i, j})) action(A(i, j));
      }
    };
    for_each_tile([&](const auto& tile) { runtime.fetch(tile, 0, no_site); });
    together(runtime, [&] {
      if (writer != nullptr) write_tile_column(A, j, which, *writer);
    });
    for_each_tile([&](const auto& tile) { runtime.drop_copies(tile, no_site); });
  }
  together(runtime, [&] {
    if (writer != nullptr) writer->commit();
  });
}

template void save(const TiledMatrix<float>&, Tiles, io::MatrixWriter*);
template void save(const TiledMatrix<double>&, Tiles, io::MatrixWriter*);

}  // namespace orrery::cli

#include <orrery/io.hpp>

#include "host_reads.hpp"
#include "io/matrix_writer.hpp"
#include "kernels/instantiate.hpp"

// Here a file is always written column by column. For a format that goes by rows, the view is transposed.
namespace orrery::io {
namespace {

using linalg::Range;
using linalg::StoredBlock;

/// Calls `write(row, col, values)` for each run of the view's entries, down a column, that a block stands
/// for.
template <class T>
void for_each_run(const StoredBlock<T>& block, const auto& write) {
  const linalg::Form& form = block.form;
  const bool is_hermitian = form.structure == linalg::Structure::hermitian;
  const bool conjugates = form.is_conjugated() != (is_hermitian && form.is_transposed());
  std::vector<T> run;
  const auto add = [&](T value, bool conjugate) {
    run.push_back(conjugate ? linalg::conjugate_of(value) : value);
  };
  for (std::int64_t j = 0; (form.is_mirrored() || !form.is_transposed()) && j < block.entries.cols; ++j) {
    const auto [first, end] = block.rows_in(j);
    run.clear();
    for (std::int64_t i = first; i < end; ++i) add(block.value(i, j), conjugates);
    write(block.row + first, block.col + j, run);
  }
  for (std::int64_t i = 0; (form.is_mirrored() || form.is_transposed()) && i < block.entries.rows; ++i) {
    std::int64_t end = 0;
    run.clear();
    for (std::int64_t j = 0; j < block.entries.cols; ++j) {
      if (!block.rows_in(j).has(i) || (form.is_mirrored() && block.is_diagonal(i, j))) continue;
      add(block.value(i, j), conjugates != is_hermitian);
      end = j + 1;
    }
    write(block.col + end - std::ssize(run), block.row + i, run);
  }
}

/// Collective. Each rank writes its own tiles. Returns false, having done nothing, unless all ranks can.
template <class T>
bool write_in_parallel(const std::filesystem::path& path, const TiledView<T>& A, MatrixWriter* writer,
                       Runtime::Site site) {
  Runtime& runtime = A.matrix().runtime();
  std::string name;
  runtime.together<Error, InputError>([&] {
    if (writer != nullptr && writer->has_places())
      name = writer->file().name_for_writers(runtime.ranks() > 1);
  });
  name = runtime.all_gather(name).front();
  SharedOutput output{name, path};
  int unable = output.is_open() ? 0 : 1;
  runtime.all_reduce(std::span{&unable, 1});
  if (unable != 0) return false;

  std::int64_t offset = 0;
  runtime.together<Error, InputError>([&] { offset = writer != nullptr ? writer->lay_out() : 0; });
  runtime.all_reduce(std::span{&offset, 1});
  const auto write = [&](std::int64_t row, std::int64_t col, const std::vector<T>& run) {
    output.write(offset + (row + col * A.size().rows) * static_cast<std::int64_t>(sizeof(T)),
                 std::as_bytes(std::span{run}));
  };
  std::vector<TileIndex> owned = A.matrix().owned_tiles(Tiles::all);
  std::erase_if(owned, [&](TileIndex tile) { return !A.uses(tile); });
  const auto write_tile = [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
    for_each_run<T>({A.region(), tile, row, col}, write);
  };
  runtime.together<Error, InputError>([&] {
    linalg::TileAccess<T>::read_owned(A.matrix(), owned, write_tile, site);
    output.close();
  });
  return true;
}

/// The tiles that have entries of those columns of the view.
template <class T>
std::vector<TileIndex> tiles_of(const TiledView<T>& A, Range cols) {
  const linalg::Region& region = A.region();
  const auto [height, width] = A.matrix().tile_size();
  const bool is_mirrored = region.form.is_mirrored();
  const TileIndex first{(region.row + cols.first) / height, (region.col + cols.first) / width};
  std::vector<TileIndex> tiles;
  for (std::int64_t i = 0; (is_mirrored || !region.form.is_transposed()) && i < A.matrix().tiles().rows; ++i)
    tiles.push_back({i, first.col});
  for (std::int64_t j = 0; (is_mirrored || region.form.is_transposed()) && j < A.matrix().tiles().cols; ++j) {
    if (!is_mirrored || j != first.col) tiles.push_back({first.row, j});
  }
  std::erase_if(tiles, [&](TileIndex tile) { return !A.uses(tile); });
  return tiles;
}

/// Holds one tile at a time, so the others may be on disk.
template <class T>
void append_columns(const TiledView<T>& A, Range cols, const std::vector<TileIndex>& tiles,
                    MatrixWriter& writer, Runtime::Site site) {
  using Wide = linalg::WithPrecision<T, double>;
  const TiledMatrix<T>& matrix = A.matrix();
  const linalg::Region& region = A.region();
  const std::int64_t rows = A.size().rows;
  // The strip lies outside any memory limit.
  const std::size_t limit = matrix.runtime().machine().memory_limit;
  const auto entries =
      static_cast<std::int64_t>((limit != 0 ? limit / 16 : std::size_t{16} << 20) / sizeof(Wide));
  for (Range strip{cols.first, cols.first}; strip.end < cols.end;) {
    strip = {strip.end, std::min(strip.end + std::max<std::int64_t>(entries / rows, 1), cols.end)};
    std::vector<Wide> values(rows * (strip.end - strip.first));
    const auto keep = [&](std::int64_t i, std::int64_t j, T value) {
      if (strip.has(j)) values[i + (j - strip.first) * rows] = value;
    };
    for (const auto [i, j] : tiles) {
      const auto tile = matrix.runtime().read(matrix(i, j), site);
      const StoredBlock<T> block{region, *tile, i * matrix.tile_size().rows, j * matrix.tile_size().cols};
      if (region.form.is_mirrored() || !region.form.is_transposed())
        block.within({0, region.rows}, strip).for_each(keep);
      if (region.form.is_mirrored() || region.form.is_transposed())
        block.within(strip, {0, region.cols}).for_each(keep);
    }
    writer.append(
        {reinterpret_cast<const double*>(values.data()), values.size() * (linalg::is_complex<T> ? 2 : 1)});
  }
}

/// Collective. Rank 0 takes a column of tiles at a time.
template <class T>
void write_through_first_rank(const TiledView<T>& A, MatrixWriter* writer, Runtime::Site site) {
  const TiledMatrix<T>& matrix = A.matrix();
  Runtime& runtime = matrix.runtime();
  const linalg::Cuts cuts = A.region().form.is_mirrored() ? linalg::panels_of(A).cols : linalg::col_cuts(A);
  const auto skipping = runtime.allow_skipping();
  for (std::int64_t j = 0; j < cuts.count(); ++j) {
    const Range cols{cuts.start(j), cuts.start(j + 1)};
    std::vector<TileIndex> tiles = tiles_of(A, cols);
    if (runtime.rank() != 0) std::erase_if(tiles, [&](TileIndex tile) { return !matrix.is_here(tile); });
    for (const auto [row, col] : tiles) runtime.fetch(matrix(row, col), 0, site);
    runtime.together<Error, InputError>([&] {
      if (writer != nullptr) append_columns(A, cols, tiles, *writer, site);
    });
    for (const auto [row, col] : tiles) runtime.drop_copies(matrix(row, col), site);
  }
}

}  // namespace

template <class T>
void save(const std::filesystem::path& path, const TiledView<T>& A, Runtime::Site site) {
  Runtime& runtime = A.matrix().runtime();
  linalg::TileAccess<T>::require_unsplit(A);
  if (runtime.machine().is_predicted) return;
  std::optional<MatrixWriter> on_first_rank;
  runtime.together<Error, InputError>([&] {
    if (runtime.rank() == 0)
      on_first_rank.emplace(path, A.size().rows, A.size().cols, std::is_same_v<linalg::RealOf<T>, float>,
                            linalg::is_complex<T>);
  });
  MatrixWriter* const writer = on_first_rank ? &*on_first_rank : nullptr;
  int by_rows = writer != nullptr && is_row_major(output_format(path)) ? 1 : 0;
  runtime.all_reduce(std::span{&by_rows, 1});
  const TiledView<T> by_columns = by_rows != 0 ? A.transposed() : A;
  if (!write_in_parallel(path, by_columns, writer, site)) write_through_first_rank(by_columns, writer, site);
  runtime.together<Error, InputError>([&] {
    if (writer != nullptr) writer->commit();
  });
}

#define ORRERY_INSTANCES(T) \
  template void save(const std::filesystem::path&, const TiledView<T>&, Runtime::Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::io

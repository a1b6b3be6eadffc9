#include "load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include <orrery/residuals.hpp>

#include "accumulator.hpp"
#include "fingerprint.hpp"
#include "io/input_error.hpp"
#include "runtime_calls.hpp"
#include "underflows.hpp"

namespace orrery::cli {
namespace {

struct Asymmetry {
  std::int64_t col = std::numeric_limits<std::int64_t>::max();
  std::int64_t row = 0;
  double below = 0;
  double above = 0;

  bool exists() const { return below != above; }
  static Asymmetry first(const Asymmetry& a, const Asymmetry& b) {
    return std::tie(a.col, a.row) <= std::tie(b.col, b.row) ? a : b;
  }
};

/// The first pair that differs by more than the tolerance, which is relative to the diagonal as well, since
/// an entry of a computed matrix may be small through cancellation.
template <class T>
Asymmetry find_asymmetry(const TiledMatrix<T>& lower, const TiledMatrix<T>& mirrored, double tolerance) {
  std::vector<double> scale = linalg::diagonal(lower);
  for (double& value : scale) value = std::sqrt(std::abs(value));
  Runtime& runtime = lower.runtime();
  Asymmetry first;
  together(runtime, [&] {
    for (const auto [tile_row, tile_col] : lower.owned_tiles(Tiles::lower)) {
      const auto below = runtime.read(lower(tile_row, tile_col), no_site);
      const auto above = runtime.read(mirrored(tile_row, tile_col), no_site);
      for (std::int64_t j = 0; j < below->cols; ++j) {
        for (std::int64_t i = tile_row == tile_col ? j + 1 : 0; i < below->rows; ++i) {
          const Asymmetry pair{tile_col * lower.tile_size().cols + j, tile_row * lower.tile_size().rows + i,
                               (*below)(i, j), (*above)(i, j)};
          const double size =
              std::max({std::abs(pair.below), std::abs(pair.above), scale[pair.row] * scale[pair.col]});
          if (std::abs(pair.below - pair.above) > tolerance * size) first = Asymmetry::first(first, pair);
        }
      }
    }
  });
  runtime.all_reduce(std::span{&first, 1}, Asymmetry::first);
  return first;
}

/// The last line that gives either entry of the pair; 0 if the file has no lines.
std::int64_t line_of(const std::string& path, const Asymmetry& pair) {
  std::int64_t line = 0;
  io::open_matrix(path)->read([&](std::span<const io::MatrixEntry> entries) {
    for (const io::MatrixEntry& entry : entries) {
      if (std::minmax(entry.row, entry.col) == std::minmax(pair.row, pair.col)) line = entry.line;
    }
  });
  return line;
}

/// Collective. Gives the file's entries to `sink`, and then calls `finish`. Throws InputError unless the
/// ranks have read the same entries, and the run's precision can hold them.
void read_entries(const Job& job, const Source& source, const io::EntrySink& sink,
                  const std::function<void()>& finish) {
  Runtime& runtime = job.runtime();
  io::MatrixReader& reader = *source.reader;
  std::optional<Underflows> underflows;
  std::uint64_t hash = 0;
  together(runtime, [&] {
    if (job.options().is_single()) underflows.emplace(source.path, reader.header());
    reader.read([&](std::span<const io::MatrixEntry> entries) {
      if (runtime.ranks() > 1) hash += fingerprint(entries);
      if (underflows) underflows->note(entries);
      sink(entries);
    });
    finish();
    if (underflows) underflows->require_negligible(reader);
  });

  // Each host may have a file of its own under this name, or a stale copy in its cache.
  const std::vector<std::string> hashes = runtime.all_gather(std::to_string(hash));
  if (const auto odd = std::ranges::adjacent_find(hashes, std::not_equal_to{}); odd != hashes.end()) {
    throw io::InputError{source.path,
                         fmt::format("the ranks see different files: ranks 0 and {} read different entries",
                                     odd - hashes.begin() + 1)};
  }
  for (const std::string& warning : {reader.warning(), underflows ? underflows->warning() : ""}) {
    if (!warning.empty()) job.warn(warning);
  }
}

}  // namespace

template <class T>
void load(const Job& job, const Source& source, TiledMatrix<T>& A) {
  Accumulator<T> sums{source.path, A};
  const bool is_one_triangle = source.reader->header().symmetric;
  const auto add = [&](std::span<const io::MatrixEntry> entries) {
    for (const io::MatrixEntry& entry : entries) sums.add(entry);
    if (!is_one_triangle) return;
    for (const io::MatrixEntry& entry : entries) {
      if (entry.row != entry.col) sums.add(entry, true);
    }
  };
  read_entries(job, source, add, [&] { sums.finish(Tiles::all); });
}

template <class T>
void load_symmetric(const Job& job, const Source& source, TiledMatrix<T>& A) {
  const io::MatrixHeader header = source.reader->header();
  // The upper triangle goes, transposed, to the ranks that have the lower one, so they compare with no
  // message.
  TiledMatrix<T> mirrored = job.make_matrix<T>(A.size());
  Accumulator<T> below{source.path, A};
  Accumulator<T> above{source.path, mirrored};
  const auto add = [&](std::span<const io::MatrixEntry> entries) {
    for (const io::MatrixEntry& entry : entries)
      entry.row >= entry.col ? below.add(entry) : above.add(entry, true);
  };
  read_entries(job, source, add, [&] {
    below.finish(Tiles::lower);
    if (!header.symmetric) above.finish(Tiles::lower);
  });
  if (header.symmetric) return;

  const double of_file = header.single_precision ? std::numeric_limits<float>::epsilon()
                                                 : std::numeric_limits<double>::epsilon();
  const double rounding = 64 * std::max<double>(of_file, std::numeric_limits<T>::epsilon());
  const Asymmetry slight = find_asymmetry(A, mirrored, rounding);
  if (!slight.exists()) return;
  const auto describe = [](const Asymmetry& pair) {
    return fmt::format("entry ({0}, {1}) is {2}, but entry ({1}, {0}) is {3}", pair.row + 1, pair.col + 1,
                       static_cast<T>(pair.below), static_cast<T>(pair.above));
  };
  // The rounding errors of a computed inverse grow with its condition.
  const Asymmetry pair = find_asymmetry(A, mirrored, std::max(rounding, std::sqrt(of_file)));
  if (!pair.exists()) {
    return job.warn(io::InputError{
        source.path,
        "the matrix is only nearly symmetric, and its lower triangle is used: " + describe(slight)}
                        .what());
  }
  together(A.runtime(), [&] {
    throw io::InputError{source.path, line_of(source.path, pair),
                         "the matrix is not symmetric: " + describe(pair)};
  });
}

template void load(const Job&, const Source&, TiledMatrix<float>&);
template void load(const Job&, const Source&, TiledMatrix<double>&);
template void load_symmetric(const Job&, const Source&, TiledMatrix<float>&);
template void load_symmetric(const Job&, const Source&, TiledMatrix<double>&);

}  // namespace orrery::cli

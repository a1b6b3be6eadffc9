#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include <orrery/io.hpp>

#include "io/accumulator.hpp"
#include "io/asymmetry.hpp"
#include "io/input_error.hpp"
#include "io/underflows.hpp"
#include "kernels/instantiate.hpp"

namespace orrery::io {
namespace {

template <class T>
constexpr bool has_single_precision = std::is_same_v<linalg::RealOf<T>, float>;

/// Collective. The first rank whose text differs from that of rank 0, and the two texts.
std::optional<std::tuple<int, std::string, std::string>> dissent(Runtime& runtime, const std::string& own) {
  const std::vector<std::string> all = runtime.all_gather(own);
  const auto odd = std::ranges::find_if(all, [&](const std::string& text) { return text != all.front(); });
  if (odd == all.end()) return std::nullopt;
  return std::tuple{static_cast<int>(odd - all.begin()), all.front(), *odd};
}

/// The sum of the hashes of the entries that are not zero, so that neither their order nor their batches
/// matter.
std::uint64_t hash_of(std::span<const MatrixEntry> entries) {
  std::uint64_t sum = 0;
  for (const auto [row, col, value, line, imaginary] : entries) {
    const std::array words{row, col, std::bit_cast<std::int64_t>(value),
                           std::bit_cast<std::int64_t>(imaginary)};
    if (value != 0 || imaginary != 0) sum += XXH3_64bits(words.data(), sizeof(words));
  }
  return sum;
}

/// Collective. Each rank reads only its own tiles, in several threads, or with `is_mirrored` their mirror
/// images. Returns false if that cannot be done, or if some entry is doubtful. Reading the file in order then
/// finds the first such entry.
template <class T>
bool read_own_blocks(const MatrixReader& reader, TiledMatrix<T>& A, Tiles which, bool is_mirrored,
                     Runtime::Site site) {
  std::atomic<bool> has_doubt = false;
  const auto narrowed = [&](double part) {
    using Real = linalg::RealOf<T>;
    const bool is_in_range = std::abs(part) <= std::numeric_limits<Real>::max();
    if (!is_in_range || (has_single_precision<T> && Underflows::loses_digits(part))) has_doubt = true;
    return is_in_range ? static_cast<Real>(part) : 0;
  };
  const auto fill = [&](MatrixView<T> tile, std::int64_t row, std::int64_t col) {
    const DenseBlock block = is_mirrored ? reader.read_block(col, row, {tile.cols, tile.rows})
                                         : reader.read_block(row, col, {tile.rows, tile.cols});
    for (std::int64_t j = 0; j < tile.cols; ++j) {
      for (std::int64_t i = 0; i < tile.rows; ++i) {
        const std::complex<double> value = is_mirrored ? std::conj(block(j, i)) : block(i, j);
        if constexpr (linalg::is_complex<T>) {
          tile(i, j) = {narrowed(value.real()), narrowed(value.imag())};
        } else {
          tile(i, j) = narrowed(value.real());
        }
      }
    }
  };
  const auto try_to_fill = [&](MatrixView<T> tile, std::int64_t row, std::int64_t col) {
    try {
      if (!has_doubt) fill(tile, row, col);
    } catch (const InputError&) {
      has_doubt = true;
    }
  };
  A.runtime().together([&] { A.fill_local(which, try_to_fill, site); });
  int doubts = has_doubt ? 1 : 0;
  A.runtime().all_reduce(std::span{&doubts, 1});
  return doubts == 0;
}

/// The last line that gives either entry of the pair; 0 if the file has no lines.
std::int64_t line_of(MatrixReader& reader, const Asymmetry& pair) {
  std::int64_t line = 0;
  reader.read([&](std::span<const MatrixEntry> entries) {
    for (const MatrixEntry& entry : entries) {
      if (std::minmax(entry.row, entry.col) == std::minmax(pair.row, pair.col)) line = entry.line;
    }
  });
  return line;
}

}  // namespace

MatrixFile::MatrixFile(Runtime& runtime, std::filesystem::path path,
                       std::function<void(const std::string&)> warn)
    : runtime_{&runtime}, path_{std::move(path)}, warn_{std::move(warn)} {
  std::uint64_t memory = runtime.machine().memory;
  runtime.all_reduce(std::span{&memory, 1});
  runtime.together<Error, InputError>([&] { reader_ = open_matrix(path_, memory); });
  // Each host may have a file of its own under this name, and ranks that disagree would wait for each other.
  const std::string seen = fmt::format("{} x {}{}{}", size().rows, size().cols,
                                       is_complex() ? " complex" : "", is_one_triangle() ? " symmetric" : "");
  if (const auto odd = dissent(runtime, seen)) {
    const auto& [rank, first, other] = *odd;
    throw InputError{path_, fmt::format("the ranks see different files: {} on rank 0, and {} on rank {}",
                                        first, other, rank)};
  }
}

Size MatrixFile::size() const { return {reader_->header().rows, reader_->header().cols}; }
bool MatrixFile::is_complex() const { return reader_->header().complex; }
bool MatrixFile::is_single() const { return reader_->header().single_precision; }
bool MatrixFile::is_one_triangle() const { return reader_->header().symmetric; }

void MatrixFile::warn(const std::string& message) const {
  if (runtime_->rank() != 0 || message.empty()) return;
  warn_ ? warn_(message) : fmt::print(stderr, "orrery: warning: {}\n", message);
}

void MatrixFile::require_room(std::size_t entry_bytes) const {
  const Machine& machine = runtime_->machine();
  double memory = machine.memory_limit != 0 ? HUGE_VAL : static_cast<double>(machine.memory);
  runtime_->all_reduce(std::span{&memory, 1});
  const double needed =
      static_cast<double>(size().rows) * static_cast<double>(size().cols) * static_cast<double>(entry_bytes);
  if (needed <= memory) return;
  constexpr double gibibyte = 1 << 30;
  throw InputError{
      path_,
      fmt::format(
          "the matrix is larger than memory: {} x {} entries take {:.4g} GiB, and the ranks have {:.4g} GiB",
          size().rows, size().cols, needed / gibibyte, memory / gibibyte)};
}

template <class T>
void MatrixFile::read_tiles(TiledMatrix<T>& A, TiledMatrix<T>* mirrored, Runtime::Site site) {
  if (A.size() != size()) {
    throw InputError{path_, fmt::format("the matrix is {} x {}, not {} x {}", size().rows, size().cols,
                                        A.size().rows, A.size().cols)};
  }
  if (is_complex() && !linalg::is_complex<T>)
    throw InputError{path_, "the matrix is complex, so it needs a complex type"};
  Runtime& runtime = *runtime_;
  const Tiles which = mirrored != nullptr ? Tiles::lower : Tiles::all;
  if (const std::string identity = reader_->identity(); !dissent(runtime, identity) && !identity.empty()) {
    if (read_own_blocks(*reader_, A, which, false, site) &&
        (mirrored == nullptr || read_own_blocks(*reader_, *mirrored, which, true, site)))
      return;
  }

  // Every rank reads the whole file, and keeps its own tiles.
  Accumulator<T> below{path_, A, site};
  std::optional<Accumulator<T>> above;
  if (mirrored != nullptr && !is_one_triangle()) above.emplace(path_, *mirrored, site);
  std::optional<Underflows> underflows;
  std::uint64_t hash = 0;
  const auto add = [&](std::span<const MatrixEntry> entries) {
    if (runtime.ranks() > 1) hash += hash_of(entries);
    if (underflows) underflows->note(entries);
    for (const MatrixEntry& entry : entries)
      above&& entry.row < entry.col ? above->add(entry, true) : below.add(entry);
    if (!is_one_triangle() || mirrored != nullptr) return;
    for (const MatrixEntry& entry : entries) {
      if (entry.row != entry.col) below.add(entry, true);
    }
  };
  runtime.together<Error, InputError>([&] {
    if (has_single_precision<T>) underflows.emplace(path_, reader_->header());
    reader_->read(add);
    below.finish(which);
    if (above) above->finish(which);
    if (underflows) underflows->require_negligible(*reader_);
  });
  // A host may also have a stale copy of the file in its cache.
  if (const auto odd = dissent(runtime, std::to_string(hash)))
    throw InputError{path_,
                     fmt::format("the ranks see different files: ranks 0 and {} read different entries",
                                 std::get<0>(*odd))};
  warn(reader_->warning());
  if (underflows) warn(underflows->warning());
}

template <class T>
void MatrixFile::read(TiledMatrix<T>& A, Runtime::Site site) {
  read_tiles<T>(A, nullptr, site);
}

template <class T>
void MatrixFile::read_hermitian(TiledMatrix<T>& A, Runtime::Site site) {
  if (size().rows != size().cols)
    throw InputError{path_, fmt::format("the matrix is not square: it is {} x {}", size().rows, size().cols)};
  if (A.tile_size().rows != A.tile_size().cols) throw UsageError{"read_hermitian needs square tiles"};
  // The upper triangle goes to the ranks that have the lower one, so they compare with no message.
  TiledMatrix<T> mirrored = linalg::matrix_like(A, A.size(), site);
  for (std::int64_t j = 0; !is_one_triangle() && runtime_->ranks() > 1 && j < A.tiles().cols; ++j) {
    for (std::int64_t i = j; i < A.tiles().rows; ++i) {
      if (A.owner({i, j}) != mirrored.owner({i, j})) runtime_->migrate(mirrored(i, j), A.owner({i, j}), site);
    }
  }
  read_tiles(A, &mirrored, site);

  const double of_file =
      is_single() ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  const double rounding = 64 * std::max<double>(of_file, std::numeric_limits<linalg::RealOf<T>>::epsilon());
  // The rounding errors of a computed inverse grow with its condition.
  const auto [slight, gross] = find_asymmetries(A, is_one_triangle() ? nullptr : &mirrored, rounding,
                                                std::max(rounding, std::sqrt(of_file)), site);
  const char* const word = is_complex() ? "Hermitian" : "symmetric";
  if (gross.exists()) {
    runtime_->together<Error, InputError>([&, pair = gross] {
      throw InputError{path_, line_of(*reader_, pair),
                       fmt::format("the matrix is not {}: {}", word, describe<T>(pair))};
    });
  }
  if (slight.exists()) {
    warn(InputError{path_, fmt::format("the matrix is only nearly {}, and its lower triangle is used: {}",
                                       word, describe<T>(slight))}
             .what());
  }
}

#define ORRERY_INSTANCES(T)                                       \
  template void MatrixFile::read(TiledMatrix<T>&, Runtime::Site); \
  template void MatrixFile::read_hermitian(TiledMatrix<T>&, Runtime::Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::io

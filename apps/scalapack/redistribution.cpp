#include "redistribution.hpp"

#include <algorithm>
#include <bit>
#include <memory>

namespace orrery::scalapack {
namespace {

using Piece = Vector<std::byte>;

/// Copies the entries of one strip, on one rank. It counts in bytes, so that it serves all types.
struct StripCopy {
  /// Between this process's array and its piece.
  void move_piece(std::byte* piece) const {
    overlay->for_each_segment(strip, here, [&](const Overlay::Segment& segment) {
      move(array + segment.local * entry, piece, segment);
      piece += segment.length * entry;
    });
  }

  /// Between the tiles and the pieces of `others`, or this process's array.
  void move_tiles(const std::vector<std::byte*>& pieces,
                  const std::vector<MatrixView<std::byte>>& tiles) const {
    const auto in_tile = [&](const Overlay::Segment& segment) {
      return &tiles[segment.tile](segment.row * entry, segment.col);
    };
    overlay->for_each_segment(strip, here, [&](const Overlay::Segment& segment) {
      move(array + segment.local * entry, in_tile(segment), segment);
    });
    for (std::size_t at = 0; at < others.size(); ++at) {
      overlay->for_each_segment(strip, others[at],
                                [&, piece = pieces[at]](const Overlay::Segment& segment) mutable {
                                  move(piece, in_tile(segment), segment);
                                  piece += segment.length * entry;
                                });
    }
  }

  /// `outer` is the place that is nearer to the program's array.
  void move(std::byte* outer, std::byte* inner, const Overlay::Segment& segment) const {
    const std::int64_t bytes = segment.length * entry;
    direction == Direction::into_tiles ? std::copy_n(outer, bytes, inner) : std::copy_n(inner, bytes, outer);
  }

  std::shared_ptr<const Overlay> overlay;
  Direction direction;
  std::byte* array;
  std::int64_t entry;
  Overlay::Process here;
  Strip strip;
  /// The processes that have some of the strip, apart from its copier.
  std::vector<Overlay::Process> others;
};
using Shared = std::shared_ptr<const StripCopy>;

/// One loop serves both directions, and writes only where its task may.
std::byte* bytes_at(const void* data) { return static_cast<std::byte*>(const_cast<void*>(data)); }

constexpr auto move_piece = [](const Shared& copy, auto piece) { copy->move_piece(bytes_at(piece.data)); };
constexpr auto move_tiles = [](const Shared& copy, const auto& pieces, const auto& tiles) {
  std::vector<std::byte*> starts(pieces.size());
  std::vector<MatrixView<std::byte>> views(tiles.size());
  std::ranges::transform(pieces, starts.begin(), [](auto piece) { return bytes_at(piece.data); });
  std::ranges::transform(tiles, views.begin(), [&](auto tile) {
    return MatrixView<std::byte>{bytes_at(tile.data), tile.rows * copy->entry, tile.cols,
                                 tile.ld * copy->entry};
  });
  copy->move_tiles(starts, views);
};

constexpr Codelet<Shared, Out<Piece>> pack{.name = "scalapack_pack", .cpu = move_piece};
constexpr Codelet<Shared, In<Piece>> unpack{.name = "scalapack_unpack", .cpu = move_piece};
template <class T>
constexpr Codelet<Shared, Many<In<Piece>>, Many<Out<Matrix<T>>>> fill_tiles{.name = "scalapack_in",
                                                                            .cpu = move_tiles};
template <class T>
constexpr Codelet<Shared, Many<Out<Piece>>, Many<In<Matrix<T>>>> empty_tiles{.name = "scalapack_out",
                                                                             .cpu = move_tiles};

template <class T>
constexpr Codelet<Many<Out<Matrix<T>>>> clear_tiles{.name = "scalapack_clear", .cpu = [](const auto& tiles) {
                                                      for (const MatrixView<T>& tile : tiles)
                                                        std::fill_n(tile.data, tile.ld * tile.cols, T{});
                                                    }};

template <class T>
std::vector<Strip> strips_of(const Ranks& ranks, const Submatrix& submatrix, const TiledMatrix<T>& tiles) {
  const std::int64_t tile = tiles.tile_size().rows;
  const auto most_tiles =
      std::max<std::int64_t>(static_cast<std::int64_t>(ranks.strip_bytes / sizeof(T)) / tile / tile, 1);
  return cut_into_strips(submatrix.region, tile, tiles.distribution(), most_tiles, ranks.hosts);
}

template <class T>
std::vector<Handle<Matrix<T>>> handles_of(const Strip& strip, const TiledMatrix<T>& tiles) {
  std::vector<Handle<Matrix<T>>> handles(strip.rows.size());
  std::ranges::transform(strip.rows, handles.begin(),
                         [&](std::int64_t row) { return tiles(row, strip.col); });
  return handles;
}

/// Pieces of few sizes can reuse each other's memory.
std::int64_t rounded_up(std::int64_t bytes) {
  const auto unit =
      static_cast<std::int64_t>(std::max<std::uint64_t>(std::bit_floor<std::uint64_t>(bytes) / 4, 64));
  return (bytes + unit - 1) / unit * unit;
}

/// Submits the task of a strip's copier, on a rank that is its copier or its owner.
using SubmitStrip = std::function<void(const Shared& copy, const std::vector<Handle<Piece>>& pieces)>;

/// Each piece belongs to the copier, so that no third rank need know of it.
void submit_strips(Runtime& runtime, const Ranks& ranks, const std::vector<Strip>& strips,
                   const StripCopy& common, const SubmitStrip& submit_strip) {
  const Collection collection = runtime.new_collection();
  const auto skipping = runtime.allow_skipping();
  const int me = runtime.rank();
  for (std::int64_t number = 0; number < std::ssize(strips); ++number) {
    const auto copy = std::make_shared<StripCopy>(common);
    const Strip& strip = copy->strip = strips[number];
    const bool has_strip = me == strip.copier || me == strip.owner;
    std::vector<Handle<Piece>> pieces;
    // Those that this rank packs or owns, with the rank whose entries each holds.
    std::vector<std::pair<int, Handle<Piece>>> own;
    for (int rank = has_strip ? 0 : me; rank < (has_strip ? runtime.ranks() : me + 1); ++rank) {
      const std::int64_t entries = common.overlay->entries(strip, ranks.processes[rank]);
      if (rank == strip.copier || entries == 0) continue;
      copy->others.push_back(ranks.processes[rank]);
      pieces.push_back(runtime.create<Piece>(
          {rounded_up(entries * common.entry)},
          {.owner = strip.copier, .collection = collection, .index = number * runtime.ranks() + rank},
          no_site));
      if (me == rank || me == strip.copier) own.emplace_back(rank, pieces.back());
    }
    const bool goes_in = common.direction == Direction::into_tiles;
    if (has_strip && !goes_in) submit_strip(copy, pieces);
    for (const auto& [rank, piece] : own) {
      goes_in ? runtime.submit(pack(copy, piece), {.priority = 1, .rank = rank}, no_site)
              : runtime.submit(unpack(copy, piece), {.priority = 2, .rank = rank}, no_site);
    }
    if (has_strip && goes_in) submit_strip(copy, pieces);
    for (const auto& [rank, piece] : own) runtime.discard(piece, no_site);
  }
}

}  // namespace

template <class T>
void redistribute(const Ranks& ranks, const Submatrix& submatrix, Direction direction,
                  const TiledMatrix<T>& tiles) {
  Runtime& runtime = tiles.runtime();
  const StripCopy common{std::make_shared<Overlay>(submatrix, tiles.tile_size().rows), direction,
                         bytes_at(submatrix.local), sizeof(T), ranks.processes[runtime.rank()]};
  const auto submit_strip = [&](const Shared& copy, const std::vector<Handle<Piece>>& pieces) {
    const Strip& strip = copy->strip;
    const auto handles = handles_of(strip, tiles);
    // The tasks that free pieces go first.
    direction == Direction::into_tiles
        ? runtime.submit(fill_tiles<T>(copy, pieces, handles), {.priority = 2, .rank = strip.copier}, no_site)
        : runtime.submit(empty_tiles<T>(copy, pieces, handles), {.priority = 1, .rank = strip.copier},
                         no_site);
    for (const auto& handle : handles) runtime.drop_copies(handle, no_site);
  };
  submit_strips(runtime, ranks, strips_of(ranks, submatrix, tiles), common, submit_strip);
}

template <class T>
void provide_memory(const Ranks& ranks, const Submatrix& submatrix, const TiledMatrix<T>& tiles) {
  Runtime& runtime = tiles.runtime();
  const auto skipping = runtime.allow_skipping();
  for (const Strip& strip : strips_of(ranks, submatrix, tiles)) {
    if (strip.copier == strip.owner || (runtime.rank() != strip.copier && runtime.rank() != strip.owner))
      continue;
    const auto handles = handles_of(strip, tiles);
    runtime.submit(clear_tiles<T>(handles), {.rank = strip.copier}, no_site);
    for (const auto& handle : handles) runtime.drop_copies(handle, no_site);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define ORRERY_INSTANCES(T)                                                                     \
  template void redistribute(const Ranks&, const Submatrix&, Direction, const TiledMatrix<T>&); \
  template void provide_memory(const Ranks&, const Submatrix&, const TiledMatrix<T>&);
// NOLINTEND(bugprone-macro-parentheses)
ORRERY_INSTANCES(float)
ORRERY_INSTANCES(double)
ORRERY_INSTANCES(std::complex<float>)
ORRERY_INSTANCES(std::complex<double>)
#undef ORRERY_INSTANCES

}  // namespace orrery::scalapack

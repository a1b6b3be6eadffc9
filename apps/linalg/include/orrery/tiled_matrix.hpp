#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include <orrery/distribution.hpp>
#include <orrery/export.hpp>
#include <orrery/orrery.hpp>

namespace orrery {

namespace linalg {
template <class T>
struct TileRef;
}

/// Which tiles an operation visits.
enum class Tiles : std::uint8_t { all, lower };

/// A dense matrix cut into tiles, each a handle on the rank that owns it. Tiles on the last row and column
/// may be smaller. A tile takes memory only once it is written, and is back on the host after each `wait`.
/// Every rank creates the matrix, in the same order. It is for one thread at a time.
template <std::floating_point T>
class ORRERY_API TiledMatrix {
 public:
  using Tile = Handle<Matrix<T>>;
  /// Gets a tile, and the position of its first entry in the matrix. Calls run in parallel.
  template <class Entry>
  using Visitor = std::function<void(MatrixView<Entry> tile, std::int64_t row, std::int64_t col)>;
  /// Where one of this rank's tiles lies in the caller's memory, column by column.
  struct Home {
    T* data;
    std::int64_t ld;
  };
  using Homes = std::function<Home(TileIndex tile)>;

  /// Throws UsageError unless the sizes are positive and the runtime has all the ranks of the distribution.
  /// With `homes`, given on every rank, each rank's own tiles are borrowed. It is kept, and called at a
  /// tile's first use.
  TiledMatrix(Runtime& runtime, Size size, Size tile, Distribution distribution = {}, Homes homes = {},
              Runtime::Site site = Runtime::Site::current());
  TiledMatrix(const TiledMatrix&) = delete;
  TiledMatrix& operator=(const TiledMatrix&) = delete;
  TiledMatrix(TiledMatrix&&) noexcept = default;
  TiledMatrix& operator=(TiledMatrix&&) noexcept = default;
  ~TiledMatrix() = default;

  Runtime& runtime() const { return *runtime_; }
  Size size() const { return size_; }
  Size tile_size() const { return tile_; }
  /// How many tiles there are each way.
  Size tiles() const { return {(size_.rows - 1) / tile_.rows + 1, (size_.cols - 1) / tile_.cols + 1}; }
  const Distribution& distribution() const { return distribution_; }

  /// The tile in row `i` and column `j` of tiles.
  const Tile& operator()(std::int64_t i, std::int64_t j) const;
  /// Follows a tile that has migrated.
  int owner(TileIndex tile) const;
  /// Whether this rank owns the tile or has a copy. A rank may skip the tasks for which no tile is here.
  bool is_here(TileIndex tile) const;
  /// These two go column by column.
  std::vector<TileIndex> owned_tiles(Tiles which) const;
  std::vector<TileIndex> tiles_here(Tiles which) const;
  /// How many tiles have a handle on this rank, each of which takes some memory.
  std::size_t handle_count() const { return handles_.size(); }

  // These work on this rank's own tiles, on the host, and return when they are done. If a tile is poisoned or
  // the spill folder is full, they throw on that rank alone.

  void read_local(Tiles which, const Visitor<const T>& visit,
                  Runtime::Site site = Runtime::Site::current()) const;
  /// Every rank calls it, since copies on other ranks become stale. So do copies on devices.
  void update_local(Tiles which, const Visitor<T>& visit, Runtime::Site site = Runtime::Site::current());
  /// Likewise; `visit` must set every entry of its tile.
  void fill_local(Tiles which, const Visitor<T>& visit, Runtime::Site site = Runtime::Site::current());
  /// Sets each entry to `entry(row, col)`.
  template <std::invocable<std::int64_t, std::int64_t> Entry>
  void generate(Entry entry, Tiles which = Tiles::all, Runtime::Site site = Runtime::Site::current()) {
    fill_local(
        which,
        [&entry](MatrixView<T> tile, std::int64_t row, std::int64_t col) {
          for (std::int64_t j = 0; j < tile.cols; ++j) {
            for (std::int64_t i = 0; i < tile.rows; ++i) tile(i, j) = static_cast<T>(entry(row + i, col + j));
          }
        },
        site);
  }

 private:
  friend struct linalg::TileRef<T>;

  /// Dropping a borrowed tile that is split or being reduced into is collective. So the tiles go in the order
  /// of their numbers, whatever the order in which each rank has made them.
  struct Handles : std::unordered_map<std::int64_t, Tile> {
    Handles() = default;
    Handles(Handles&&) noexcept = default;
    Handles& operator=(Handles&& other) noexcept {
      Handles former{std::move(other)};
      this->swap(former);
      return *this;
    }
    ~Handles() {
      std::map<std::int64_t, Tile*> ordered;
      for (auto& [number, tile] : *this) ordered.emplace(number, &tile);
      for (const auto& [number, tile] : ordered) *tile = {};
    }
  };

  Tile make_handle(TileIndex tile) const;
  /// A handle that is not kept, unless the tile has one already. It is for a task of another rank on a tile
  /// that is not here, which leaves no trace in it.
  Tile passing(TileIndex tile) const;
  std::int64_t number(TileIndex tile) const { return tile.row + tile.col * tiles().rows; }
  void drop_copies(Runtime::Site site);
  template <class Entry, class Acquire>
  void visit_owned(Tiles which, const Visitor<Entry>& visit, Acquire acquire) const;

  Runtime* runtime_;
  Size size_;
  Size tile_;
  Distribution distribution_;
  Homes homes_;
  Runtime::Site site_;
  Collection collection_;
  mutable Handles handles_;
};

extern template class TiledMatrix<float>;
extern template class TiledMatrix<double>;

}  // namespace orrery

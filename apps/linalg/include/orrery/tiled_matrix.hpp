#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include <orrery/distribution.hpp>
#include <orrery/export.hpp>
#include <orrery/orrery.hpp>
#include <orrery/tiled_view.hpp>

namespace orrery {

namespace linalg {
template <class T>
struct TileAccess;
}

/// Selects the tiles that an operation visits: all of them, or those on and below the diagonal of tiles.
enum class Tiles : std::uint8_t { all, lower };

/// A dense matrix that is cut into tiles, each of which is a distributed handle that one rank owns. The tiles
/// of the last row and column may be smaller than the others. A tile takes no memory until it is first
/// written. After each `Runtime::wait` it is back in its owner's host memory, unless it is spilled to disk.
///
/// Use a matrix from one thread at a time, even through its const functions, and only while its runtime
/// lives. A `site` parameter is the source location that messages name; leave it at its default.
/// @tparam T The element type: `float`, `double`, or `std::complex` of either. A matrix of `std::int64_t`
///   can hold indexes, but has no linear algebra.
template <class T>
class ORRERY_API TiledMatrix : public TiledView<T> {
  static_assert(linalg::Number<T> || std::is_same_v<T, std::int64_t>,
                "the entries must be float, double, or std::complex of either");

 public:
  /// The handle of one tile.
  using Tile = Handle<Matrix<T>>;
  /// A function that receives a view of a tile, and the row and column in the matrix of the tile's first
  /// entry. Several threads call it at once, for different tiles.
  template <class Entry>
  using Visitor = std::function<void(MatrixView<Entry> tile, std::int64_t row, std::int64_t col)>;
  /// The address and the leading dimension of a column-major tile in the caller's memory.
  struct Home {
    T* data;
    std::int64_t ld;
  };
  /// A function that returns where a tile that this rank owns lies in the caller's memory.
  using Homes = std::function<Home(TileIndex tile)>;

  /// Creates a matrix, whose entries are unwritten unless they are borrowed. It is collective: all ranks must
  /// create their matrices in the same order, with the same sizes and distribution. No rank waits for
  /// another.
  /// @param runtime The runtime that manages the tiles.
  /// @param size The numbers of rows and columns of the matrix.
  /// @param tile The numbers of rows and columns of a full tile.
  /// @param distribution The owners of the tiles. It may use fewer ranks than the runtime has.
  /// @param homes If given, each rank borrows its own tiles from memory that must outlive the matrix. Give it
  ///   on all ranks or on none. The matrix keeps the function, and calls it when a tile is first used.
  /// @param site The caller's source location.
  /// @throws UsageError If a size is less than 1, a side of a tile exceeds 2^31 - 1, the matrix's size in
  ///   bytes overflows, or the distribution needs more ranks than the runtime has.
  TiledMatrix(Runtime& runtime, Size size, Size tile, Distribution distribution = {}, Homes homes = {},
              Runtime::Site site = Runtime::Site::current());
  TiledMatrix(const TiledMatrix&) = delete;
  TiledMatrix& operator=(const TiledMatrix&) = delete;
  /// Moving a matrix invalidates its views.
  TiledMatrix(TiledMatrix&& other) noexcept;
  TiledMatrix& operator=(TiledMatrix&& other) noexcept;
  /// Drops the handles of the tiles. For borrowed tiles, it blocks until the data is back in the caller's
  /// memory, and it is collective if such a tile is split or is being reduced into.
  ~TiledMatrix() = default;

  Runtime& runtime() const { return *runtime_; }
  /// Returns the tile size that the matrix was created with.
  Size tile_size() const { return tile_; }
  /// Returns the numbers of rows and columns of tiles.
  Size tiles() const {
    return {(this->size().rows - 1) / tile_.rows + 1, (this->size().cols - 1) / tile_.cols + 1};
  }
  const Distribution& distribution() const { return distribution_; }
  /// Returns whether the tiles lie in the caller's memory.
  bool is_borrowed() const { return static_cast<bool>(homes_); }

  /// Returns the handle of the tile in row `i` and column `j` of tiles, for use in the program's own tasks.
  /// The first call for a tile creates its handle on this rank. The call is not collective.
  /// @throws UsageError If there is no such tile, or if `homes` gives it a leading dimension that is too
  ///   small.
  const Tile& operator()(std::int64_t i, std::int64_t j) const;
  /// Returns the rank that owns the tile. After a migration, that is the new owner.
  /// @pre The tile exists.
  int owner(TileIndex tile) const;
  /// Returns whether this rank owns the tile, or has a copy of it once the tasks submitted so far have run.
  /// Under `Runtime::allow_skipping`, a rank may leave out another rank's task if none of its tiles is here.
  /// @pre The tile exists.
  bool is_here(TileIndex tile) const;
  /// Returns those of the selected tiles that this rank owns, column by column.
  std::vector<TileIndex> owned_tiles(Tiles which) const;
  /// Returns those of the selected tiles for which `is_here` is true, column by column.
  std::vector<TileIndex> tiles_here(Tiles which) const;
  /// Returns the number of tiles that have a handle on this rank. Each handle takes some memory.
  std::size_t handle_count() const { return handles_.size(); }
  /// For algorithms that let ranks skip tasks. It is not collective, yet all ranks find the same.
  /// @throws UsageError If one of the selected tiles has ever been split.
  void require_unsplit(Tiles which) const;

  /// Collective. Migrates each tile to its owner in the new distribution, and waits only for room in the
  /// window. Every rank makes a handle for each tile that moves.
  /// @throws UsageError If the distribution needs more ranks than the runtime has.
  void redistribute(Distribution distribution, Runtime::Site site = Runtime::Site::current());
  /// Collective. Calls `Runtime::rebalance` for the selected tiles, as neighbours in their grid. Afterwards
  /// `owner` tells where a tile is, and `distribution` no longer does.
  Rebalancing rebalance(Tiles which = Tiles::all, Runtime::Site site = Runtime::Site::current());

  /// Calls `visit` with a read-only view of each selected tile that this rank owns. It is not collective.
  ///
  /// The call waits for the earlier tasks that write those tiles, visits the tiles in host memory from
  /// several threads at once, and returns when all are done. If `visit` throws, one of its exceptions is
  /// rethrown. A prediction does not call `visit`, but counts the time that it has taken in real runs.
  /// @pre The caller is not a task or a callback.
  /// @throws TaskError On this rank alone, if a tile is poisoned or the spill folder is full.
  void read_local(Tiles which, const Visitor<const T>& visit,
                  Runtime::Site site = Runtime::Site::current()) const;
  /// Calls `visit` with the current contents of each selected tile that this rank owns, which it may change.
  /// It is collective, because it drops the copies that other ranks have of any of the matrix's tiles. It
  /// waits for all earlier tasks on the visited tiles, and otherwise behaves as `read_local` does.
  /// @pre No visited tile is split or is being reduced into.
  void update_local(Tiles which, const Visitor<T>& visit, Runtime::Site site = Runtime::Site::current());
  /// Calls `visit` to overwrite each selected tile that this rank owns. It is collective, and behaves as
  /// `update_local` does, except that `visit` must set every entry of its tile and must not read the old
  /// contents. The tiles may therefore be unwritten or poisoned.
  void fill_local(Tiles which, const Visitor<T>& visit, Runtime::Site site = Runtime::Site::current());
  /// Sets every entry of the selected tiles to `entry(row, col)`, where the indexes are those in the matrix.
  /// It is collective, like `fill_local`: each rank computes its own tiles, and calls `entry` from several
  /// threads at once.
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
  friend struct linalg::TileAccess<T>;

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
  void require_unsplit(const std::function<bool(TileIndex)>& is_selected) const;
  void drop_copies(Runtime::Site site) const;
  void read_owned(const std::vector<TileIndex>& owned, const Visitor<const T>& visit,
                  Runtime::Site site) const;
  template <class Entry, class Acquire>
  void visit_owned(const char* call, const std::vector<TileIndex>& owned, const Visitor<Entry>& visit,
                   Acquire acquire, Runtime::Site site) const;

  Runtime* runtime_;
  Size tile_;
  Distribution distribution_;
  Homes homes_;
  Runtime::Site site_;
  Collection collection_;
  mutable Handles handles_;
};

extern template class TiledMatrix<float>;
extern template class TiledMatrix<double>;
extern template class TiledMatrix<std::complex<float>>;
extern template class TiledMatrix<std::complex<double>>;
extern template class TiledMatrix<std::int64_t>;

}  // namespace orrery

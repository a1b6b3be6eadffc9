#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <orrery/export.hpp>

namespace orrery {

/// A number of rows and columns, counted in entries or in tiles.
struct Size {
  std::int64_t rows = 0;
  std::int64_t cols = 0;

  bool operator==(const Size&) const = default;
};

/// The position of a tile in a matrix: its row and column of tiles, counted from 0.
struct TileIndex {
  std::int64_t row = 0;
  std::int64_t col = 0;
};

/// The 2D block-cyclic distribution on a grid of `p` by `q` ranks, which are numbered row by row.
struct BlockCyclic {
  /// The number of rows of the process grid.
  int p = 1;
  /// The number of columns of the process grid.
  int q = 1;

  /// Returns the rank that owns the tile.
  int owner(TileIndex tile) const { return static_cast<int>(tile.row % p * q + tile.col % q); }
};

/// Assigns the tiles of a matrix to ranks. It is a pattern of ranks that repeats, so it fits a matrix of any
/// size. A distribution is a value that is cheap to copy. Making one involves no communication, but every
/// rank must give the same distribution to a matrix.
class ORRERY_API Distribution {
 public:
  /// Says how a distribution was made: from a `BlockCyclic` grid, or by a factory function of that name.
  enum class Kind : std::uint8_t { cyclic, symmetric, balanced, custom };

  /// Makes a block-cyclic distribution. With the default grid, rank 0 owns all the tiles.
  /// @throws UsageError If a side of the grid is less than 1, or its number of ranks overflows an `int`.
  Distribution(BlockCyclic grid = {});
  /// Makes a block-cyclic distribution on a grid of `p` by `q` ranks.
  Distribution(int p, int q) : Distribution{BlockCyclic{p, q}} {}

  /// Makes a symmetric block-cyclic distribution (Beaumont and others, SC22). Row i and column i of the tiles
  /// lie on the same ranks, so a Cholesky factorisation sends each tile to fewer ranks.
  /// @throws UsageError Unless `has_symmetric(ranks)` is true.
  static Distribution symmetric(int ranks);
  /// Returns whether `symmetric` accepts this number of ranks: r(r-1)/2 for any r > 1, or r^2/2 for an even
  /// r.
  static bool has_symmetric(int ranks);

  /// Makes a distribution in which each rank owns tiles in proportion to its speed. As in a block-cyclic
  /// distribution, each column of tiles lies on one column of the grid.
  /// @param speeds The speed of each rank of the grid, in rank order and in any unit. A rank of speed 0 owns
  ///   no tile.
  /// @param grid The process grid.
  /// @throws UsageError If the grid is invalid, or there is not one speed for each of its ranks, or a speed
  ///   is negative or not finite, or all speeds are 0.
  static Distribution balanced(const std::vector<double>& speeds, BlockCyclic grid);
  /// Makes a distribution in which each rank gets flops of a Cholesky factorisation in proportion to its
  /// speed. The last rows of tiles have the most work, which matters when there are few tiles. For a matrix
  /// of very many tiles, the result is the same as that of `balanced`.
  /// @param speeds,grid As for `balanced`.
  /// @param order The order of the matrix that will be factored.
  /// @param tile The side of its square tiles.
  /// @throws UsageError If `balanced` would, or if `order` or `tile` is less than 1.
  static Distribution balanced_for_cholesky(const std::vector<double>& speeds, BlockCyclic grid,
                                            std::int64_t order, std::int64_t tile);
  /// Likewise for the flops of an LU or QR factorisation of a matrix of this size.
  static Distribution balanced_for_lu(const std::vector<double>& speeds, BlockCyclic grid, Size size,
                                      std::int64_t tile);

  /// Makes a distribution that repeats a pattern of your own.
  /// @param pattern The owners of the top left tiles, row by row: `pattern[i][j]` owns tile (i, j).
  /// @throws UsageError If the pattern is empty, its rows differ in length, or a rank is negative.
  static Distribution custom(const std::vector<std::vector<int>>& pattern);

  /// Returns the rank to which the distribution assigns the tile.
  /// @pre The tile's row and column are not negative.
  int owner(TileIndex tile) const {
    if (!owners_) return grid_->owner(tile);
    return (*owners_)[tile.row % period_.rows + tile.col % period_.cols * period_.rows];
  }

  Kind kind() const { return kind_; }
  /// Returns the size of the repeating pattern, in tiles.
  Size period() const { return period_; }
  /// Returns the smallest number of ranks that a runtime needs for this distribution.
  int ranks() const { return ranks_; }
  /// Returns the process grid of a cyclic or balanced distribution, and nothing for the other kinds.
  std::optional<BlockCyclic> grid() const { return grid_; }

 private:
  /// `owners` has the pattern column by column.
  Distribution(Kind kind, Size period, std::vector<int> owners, std::optional<BlockCyclic> grid = {});

  Kind kind_;
  Size period_;
  int ranks_;
  std::optional<BlockCyclic> grid_;
  std::shared_ptr<const std::vector<int>> owners_;  ///< Null if cyclic.
};

/// Returns "cyclic", "symmetric", "balanced" or "custom".
ORRERY_API std::string_view to_string(Distribution::Kind kind);

}  // namespace orrery

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <orrery/export.hpp>

namespace orrery {

struct Size {
  std::int64_t rows = 0;
  std::int64_t cols = 0;

  bool operator==(const Size&) const = default;
};

struct TileIndex {
  std::int64_t row = 0;
  std::int64_t col = 0;
};

/// Deals tiles over a `p` by `q` grid of ranks, which is numbered row by row.
struct BlockCyclic {
  int p = 1;
  int q = 1;

  int owner(TileIndex tile) const { return static_cast<int>(tile.row % p * q + tile.col % q); }
};

/// Which rank owns each tile: a pattern of ranks that repeats over a matrix of any size. It is cheap to copy.
/// Every rank must make the same one. Arguments that describe none throw UsageError.
class ORRERY_API Distribution {
 public:
  enum class Kind : std::uint8_t { cyclic, symmetric, balanced, custom };

  Distribution(BlockCyclic grid = {});
  Distribution(int p, int q) : Distribution{BlockCyclic{p, q}} {}

  /// Symmetric block cyclic (Beaumont and others, SC22): a row of tiles lies on the same ranks as the column
  /// of that number, which spares Cholesky messages. It exists for r(r-1)/2 ranks, and for r*r/2 with r even.
  static Distribution symmetric(int ranks);
  static bool has_symmetric(int ranks);

  /// Gives each rank of the grid tiles in proportion to its speed, which may be 0. As in a block-cyclic
  /// matrix, a column of tiles lies on one column of the grid.
  static Distribution balanced(const std::vector<double>& speeds, BlockCyclic grid);
  /// Likewise, but what is in proportion is the work of factoring a matrix of this order, which is far from
  /// even over few tiles.
  static Distribution balanced_for_cholesky(const std::vector<double>& speeds, BlockCyclic grid,
                                            std::int64_t order, std::int64_t tile);

  /// The owners of the top left tiles, row by row.
  static Distribution custom(const std::vector<std::vector<int>>& pattern);

  int owner(TileIndex tile) const {
    if (!owners_) return grid_->owner(tile);
    return (*owners_)[tile.row % period_.rows + tile.col % period_.cols * period_.rows];
  }

  Kind kind() const { return kind_; }
  /// The pattern repeats after so many tiles.
  Size period() const { return period_; }
  /// The fewest ranks that a runtime must have.
  int ranks() const { return ranks_; }
  /// Only a cyclic or a balanced distribution has one.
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

ORRERY_API std::string_view to_string(Distribution::Kind kind);

}  // namespace orrery

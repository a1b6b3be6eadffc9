// The geometry of a copy between a submatrix and tiles. Nothing here submits a task.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "submatrix.hpp"

namespace orrery::scalapack {

/// Some tiles of one column, which one task fills or empties.
struct Strip {
  std::int64_t col;
  std::vector<std::int64_t> rows;
  /// They have one owner.
  int owner;
  /// The rank that runs the task.
  int copier;
};

/// Groups the tiles that have stored entries into strips of at most `most_tiles`. An owner's strips are dealt
/// to the ranks of its host that own nothing, if there are any. So a GPU's rank need not copy a whole matrix
/// alone.
/// @param hosts For each rank, a number that it has in common with those whose memory it shares.
std::vector<Strip> cut_into_strips(const linalg::Region& region, std::int64_t tile,
                                   const Distribution& distribution, std::int64_t most_tiles,
                                   const std::vector<int>& hosts);

/// Says where the entries of each tile lie in the processes' arrays.
class Overlay {
 public:
  /// Entries that follow each other in a column, both in a tile and in a local array.
  struct Segment {
    /// The tile's position in its strip, and the first entry's in the tile.
    std::size_t tile;
    std::int64_t row;
    std::int64_t col;
    /// The first entry's index in the array of this process. For another process, it has no meaning.
    std::int64_t local;
    std::int64_t length;
  };
  /// A position in the BLACS grid.
  struct Process {
    int row;
    int col;
  };

  Overlay(const Submatrix& matrix, std::int64_t tile);

  /// The entries of a strip that a process has, including any outside the stored triangle.
  std::int64_t entries(const Strip& strip, Process process) const;
  /// Visits those inside it, in an order that is the same on every rank.
  void for_each_segment(const Strip& strip, Process process,
                        const std::function<void(const Segment&)>& visit) const;

 private:
  /// Rows or columns that lie in one block and in one tile.
  struct Run {
    std::int64_t in_tile;
    std::int64_t local;
    std::int64_t length;
  };
  /// For each tile along an axis, and each process along it.
  using Runs = std::vector<std::vector<std::vector<Run>>>;

  Runs runs_along(const linalg::Descriptor::Axis& axis, std::int64_t first, std::int64_t count) const;

  std::int64_t tile_;
  linalg::Form form_;
  std::int64_t leading_dimension_;
  Runs rows_;
  Runs cols_;
};

}  // namespace orrery::scalapack

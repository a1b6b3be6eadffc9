#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <orrery/tiled_matrix.hpp>

#include "io/matrix_reader.hpp"

namespace orrery::io {

/// Adds up a file's entries in this rank's tiles. It gathers them in batches and holds one tile at a time, so
/// the others may be on disk, whatever the order of the file. Throws InputError if a sum overflows.
template <class T>
class Accumulator {
 public:
  /// Collective, since it drops the copies of the tiles.
  Accumulator(std::string path, TiledMatrix<T>& A, Runtime::Site site);

  /// Ignores entries of other ranks. If `mirrored`, entry (i, j) goes to position (j, i), conjugated.
  void add(const MatrixEntry& entry, bool mirrored = false);
  /// Call after the last entry. Those of these tiles that got none become zero.
  void finish(Tiles which);

 private:
  using Key = std::pair<std::int64_t, std::int64_t>;
  /// Consecutive entries of the batch that fall in one tile.
  struct Run {
    Key tile;
    std::size_t begin;
    std::size_t end;
    bool mirrored;

    auto operator<=>(const Run&) const = default;
  };

  Acquired<MatrixView<T>> hold(Key tile);
  void add_to(MatrixView<T> tile, const Run& run) const;
  void flush();

  std::string path_;
  TiledMatrix<T>& matrix_;
  Runtime::Site site_;
  std::size_t batch_size_;
  std::vector<MatrixEntry> batch_;
  std::vector<Run> runs_;
  std::set<Key> started_;
};

}  // namespace orrery::io

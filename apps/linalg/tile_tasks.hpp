#pragma once

#include <orrery/tiled_matrix.hpp>

namespace orrery::linalg {

/// Names a tile without making its handle.
template <class T>
struct TileRef {
  const TiledMatrix<T>& matrix;
  TileIndex index;

  int owner() const { return matrix.owner(index); }
  bool is_here() const { return matrix.is_here(index); }
  bool is_owned() const { return owner() == matrix.runtime().rank(); }
  const Handle<Matrix<T>>& handle() const { return matrix(index.row, index.col); }
  Handle<Matrix<T>> passing_handle() const { return matrix.passing(index); }
};

template <class T>
TileRef<T> at(const TiledMatrix<T>& matrix, std::int64_t row, std::int64_t col) {
  return {matrix, {row, col}};
}

/// How many tasks a rank has looked at, and how many of them it has submitted.
struct Effort {
  std::int64_t visited = 0;
  std::int64_t submitted = 0;
};

/// Submits an algorithm's tasks, leaving out those that use no tile of this rank's, and write no copy of its.
class TileTasks {
 public:
  /// `site` is the program's call of the algorithm.
  TileTasks(Runtime& runtime, Runtime::Site site)
      : runtime_{runtime}, site_{site}, skipping_{runtime.allow_skipping()} {}

  /// The last argument that is a tile is the one written. A named rank must own one of the tiles.
  template <class Codelet, class... Arguments>
  void submit(const TaskOptions& options, const Codelet& codelet, const Arguments&... arguments) {
    ++effort_.visited;
    Operands operands;
    (note(arguments, operands), ...);
    if (!operands.target_is_here && !operands.any_is_owned) return;
    ++effort_.submitted;
    const bool runs_here = options.rank.value_or(operands.target_owner) == runtime_.rank();
    runtime_.submit(codelet(resolve(arguments, runs_here)...), options, site_);
  }

  /// After the tile's last reader: frees its copies on other ranks.
  template <class T>
  void done_with(const TileRef<T>& tile) const {
    if (tile.is_here()) runtime_.drop_copies(tile.handle(), site_);
  }

  Effort effort() const { return effort_; }

 private:
  /// What a task's tiles are to this rank. The target is the one written.
  struct Operands {
    int target_owner = 0;
    bool target_is_here = false;
    bool any_is_owned = false;
  };

  template <class Value>
  void note(const Value& /*value*/, Operands& /*operands*/) const {}
  template <class T>
  void note(const TileRef<T>& tile, Operands& operands) const {
    const int owner = tile.owner();
    operands = {owner, tile.is_here(), operands.any_is_owned || owner == runtime_.rank()};
  }

  template <class Value>
  static Value resolve(const Value& value, bool /*runs_here*/) {
    return value;
  }
  template <class T>
  static Handle<Matrix<T>> resolve(const TileRef<T>& tile, bool runs_here) {
    return runs_here || tile.is_here() ? tile.handle() : tile.passing_handle();
  }

  Runtime& runtime_;
  Runtime::Site site_;
  SkippingScope skipping_;
  Effort effort_;
};

}  // namespace orrery::linalg

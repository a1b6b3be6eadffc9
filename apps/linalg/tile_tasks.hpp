#pragma once

#include <type_traits>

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
  struct Options {
    Options(int priority, std::optional<int> rank = {}) : task{.priority = priority, .rank = rank} {}
    TaskOptions task;
  };

  /// `site` is the program's call of the algorithm.
  TileTasks(Runtime& runtime, Runtime::Site site)
      : runtime_{runtime}, site_{site}, skipping_{runtime.allow_skipping()} {}

  /// The last argument that is a tile is the one written. A named rank must own one of the tiles.
  template <class Codelet, class... Arguments>
  void submit(const Options& options, const Codelet& codelet, const Arguments&... arguments) {
    ++effort_.visited;
    Target target;
    (note_target(arguments, target), ...);
    if (!target.is_here && !(is_owned(arguments) || ...)) return;
    ++effort_.submitted;
    const bool runs_here = options.task.rank.value_or(target.owner) == runtime_.rank();
    runtime_.submit(codelet(resolve(arguments, runs_here)...), options.task, site_);
  }

  /// After the tile's last reader: frees its copies on other ranks.
  template <class T>
  void done_with(const TileRef<T>& tile) const {
    if (tile.is_here()) runtime_.drop_copies(tile.handle(), site_);
  }

  Effort effort() const { return effort_; }

 private:
  struct Target {
    int owner = 0;
    bool is_here = false;
  };

  template <class Value>
  static bool is_owned(const Value& /*value*/) {
    return false;
  }
  template <class T>
  static bool is_owned(const TileRef<T>& tile) {
    return tile.is_owned();
  }

  template <class Value>
  static void note_target(const Value& /*value*/, Target& /*target*/) {}
  template <class T>
  static void note_target(const TileRef<T>& tile, Target& target) {
    target = {tile.owner(), tile.is_here()};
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

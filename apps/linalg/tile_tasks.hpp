#pragma once

#include <source_location>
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
  const Handle<Matrix<T>>& handle() const { return matrix(index.row, index.col); }
};

template <class T>
TileRef<T> at(const TiledMatrix<T>& matrix, std::int64_t row, std::int64_t col) {
  return {matrix, {row, col}};
}

/// Submits an algorithm's tasks, leaving out those that touch no tile that is on this rank.
class TileTasks {
 public:
  /// Takes the source line from the caller of `submit`.
  struct Options {
    Options(int priority, std::optional<int> rank = {},
            std::source_location caller = std::source_location::current())
        : task{.priority = priority, .rank = rank}, site{caller} {}
    TaskOptions task;
    std::source_location site;
  };

  explicit TileTasks(Runtime& runtime) : runtime_{runtime}, skipping_{runtime.allow_skipping()} {}

  /// A named rank must own one of the tiles.
  template <class Codelet, class... Arguments>
  void submit(const Options& options, const Codelet& codelet, const Arguments&... arguments) const {
    if ((is_here(arguments) || ...))
      runtime_.submit(codelet(resolve(arguments)...), options.task, options.site);
  }

  /// After the tile's last reader: frees its copies on other ranks.
  template <class T>
  void done_with(const TileRef<T>& tile) const {
    if (tile.is_here()) runtime_.drop_copies(tile.handle());
  }

 private:
  template <class Value>
  static bool is_here(const Value& /*value*/) {
    return false;
  }
  template <class T>
  static bool is_here(const TileRef<T>& tile) {
    return tile.is_here();
  }
  template <class Value>
  static Value resolve(const Value& value) {
    return value;
  }
  template <class T>
  static Handle<Matrix<T>> resolve(const TileRef<T>& tile) {
    return tile.handle();
  }

  Runtime& runtime_;
  SkippingScope skipping_;
};

}  // namespace orrery::linalg

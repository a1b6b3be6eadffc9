#include "redistribution.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agreement.hpp"
#include "exchange.hpp"

namespace orrery::scalapack {
namespace {

/// The tiles that a rank holds in one round, on average.
constexpr double held_bytes = 8 << 20;

/// Rows or columns that lie in one block and in one tile.
struct Run {
  std::int64_t in_tile;
  std::int64_t length;
  int process;
  std::int64_t local;

  Run part(std::int64_t first, std::int64_t count) const {
    return {in_tile + first, count, process, local + first};
  }
};

/// For each tile along an axis.
std::vector<std::vector<Run>> runs_along(const linalg::Descriptor::Axis& axis, std::int64_t first,
                                         std::int64_t count, std::int64_t tile) {
  std::vector<std::vector<Run>> runs((count - 1) / tile + 1);
  for (std::int64_t index = 0; index < count;) {
    const auto [process, local, following] = axis.place_of(first + index);
    const std::int64_t length = std::min({following, tile - index % tile, count - index});
    runs[index / tile].push_back({index % tile, length, process, local});
    index += length;
  }
  return runs;
}

template <class T>
class Redistribution {
 public:
  Redistribution(Grid& grid, const Submatrix& submatrix, Entries entries, Direction direction,
                 TiledMatrix<T>& tiles)
      : grid_{grid},
        me_{grid.runtime().rank()},
        local_{static_cast<T*>(submatrix.local)},
        col_step_{submatrix.whole.leading_dimension},
        entries_{entries},
        direction_{direction},
        tiles_{tiles},
        rows_{runs_along(submatrix.whole.rows, submatrix.first_row, submatrix.size.rows,
                         tiles.tile_size().rows)},
        cols_{runs_along(submatrix.whole.cols, submatrix.first_col, submatrix.size.cols,
                         tiles.tile_size().cols)},
        exchange_{grid.communicator(), grid.runtime().ranks(),
                  std::is_same_v<T, float> ? MPI_FLOAT : MPI_DOUBLE} {
    if (entries != Entries::upper_transposed) return;
    std::swap(rows_, cols_);
    std::swap(row_step_, col_step_);
  }

  /// A round for each square of tiles.
  bool run() {
    const auto [rows, cols] = tiles_.tiles();
    const auto tile_bytes =
        static_cast<double>(sizeof(T) * tiles_.tile_size().rows * tiles_.tile_size().cols);
    // MPI counts in an int, and one rank may have all the blocks.
    const double bytes = std::min(held_bytes * grid_.runtime().ranks(), 0x1p29);
    const auto side = std::max<std::int64_t>(std::llround(std::sqrt(bytes / tile_bytes)), 1);
    for (std::int64_t left = 0; left < cols; left += side) {
      for (std::int64_t top = entries_ == Entries::all ? 0 : left; top < rows; top += side) {
        const std::string trouble =
            add_square({top, left}, {std::min(top + side, rows), std::min(left + side, cols)});
        if (direction_ == Direction::out_of_tiles && top + left != 0) {
          if (!trouble.empty()) end_job("a result cannot be copied back: " + trouble);
        } else if (!all_succeed(grid_.communicator(), trouble)) {
          return false;
        }
        exchange_.run();
        held_.clear();
      }
    }
    return true;
  }

 private:
  /// Returns why it could not, such as a full spill folder; otherwise nothing.
  std::string add_square(TileIndex first, TileIndex end) {
    try {
      for (std::int64_t j = first.col; j < end.col; ++j) {
        for (std::int64_t i = entries_ == Entries::all ? first.row : std::max(first.row, j); i < end.row; ++i)
          add_pieces({i, j});
      }
      return {};
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  /// A piece is what one block has in common with one tile.
  void add_pieces(TileIndex tile) {
    const int owner = tiles_.owner(tile);
    const MatrixView<T> view = owner == me_ ? hold(tile) : MatrixView<T>{};
    const bool is_cut = entries_ != Entries::all && tile.row == tile.col;
    for (const Run& cols : cols_[tile.col]) {
      for (const Run& rows : rows_[tile.row]) {
        if (!is_cut || rows.in_tile >= cols.in_tile + cols.length) {
          add_rectangle(owner, view, rows, cols);
          continue;
        }
        for (std::int64_t j = 0; j < cols.length; ++j) {
          const std::int64_t above = std::max<std::int64_t>(cols.in_tile + j - rows.in_tile, 0);
          if (above < rows.length)
            add_rectangle(owner, view, rows.part(above, rows.length - above), cols.part(j, 1));
        }
      }
    }
  }

  /// Unless it does not concern this rank. Only the owner has a view.
  void add_rectangle(int owner, MatrixView<T> view, const Run& rows, const Run& cols) {
    constexpr std::int64_t entry = sizeof(T);
    const int keeper = entries_ == Entries::upper_transposed ? grid_.rank_at(cols.process, rows.process)
                                                             : grid_.rank_at(rows.process, cols.process);
    const auto add = [&](bool is_source, int peer, Exchange::Place place) {
      const Size size{rows.length, cols.length};
      is_source ? exchange_.send(peer, place, size) : exchange_.receive(peer, place, size);
    };
    if (keeper == me_) {
      add(direction_ == Direction::into_tiles, owner,
          {local_ + rows.local * row_step_ + cols.local * col_step_, entry * row_step_, entry * col_step_});
    }
    if (owner == me_)
      add(direction_ == Direction::out_of_tiles, keeper,
          {&view(rows.in_tile, cols.in_tile), entry, entry * view.ld});
  }

  MatrixView<T> hold(TileIndex tile) {
    Runtime& runtime = grid_.runtime();
    const auto& handle = tiles_(tile.row, tile.col);
    return *held_.emplace_back(direction_ == Direction::into_tiles ? runtime.overwrite(handle, {})
                                                                   : runtime.write(handle, Runtime::Site{}));
  }

  Grid& grid_;
  int me_;
  T* local_;
  /// In that array, from one row or column of the tiles to the next.
  std::int64_t row_step_ = 1;
  std::int64_t col_step_;
  Entries entries_;
  Direction direction_;
  TiledMatrix<T>& tiles_;
  std::vector<std::vector<Run>> rows_;
  std::vector<std::vector<Run>> cols_;
  std::vector<Acquired<MatrixView<T>>> held_;
  Exchange exchange_;
};

}  // namespace

template <class T>
bool redistribute(Grid& grid, const Submatrix& submatrix, Entries entries, Direction direction,
                  TiledMatrix<T>& tiles) {
  return Redistribution<T>{grid, submatrix, entries, direction, tiles}.run();
}

template bool redistribute(Grid&, const Submatrix&, Entries, Direction, TiledMatrix<float>&);
template bool redistribute(Grid&, const Submatrix&, Entries, Direction, TiledMatrix<double>&);

}  // namespace orrery::scalapack

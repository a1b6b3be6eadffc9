#include "redistribution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace orrery::scalapack {
namespace {

/// On average, for one rank in one round.
constexpr double buffer_bytes = 8 << 20;

/// Rows or columns that lie in one block and in one tile.
struct Run {
  std::int64_t in_tile;
  std::int64_t length;
  int process;
  std::int64_t local;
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
struct Strided {
  T* data = nullptr;
  std::int64_t row_step = 1;
  std::int64_t col_step = 0;
};

/// What one block has in common with one tile.
template <class T>
struct Piece {
  struct End {
    int rank;
    Strided<T> memory;  ///< Only on that rank.
  };

  End from;
  End to;
  Size size;
  /// In this many columns at the left, every row counts. In each further column, one fewer does.
  std::int64_t whole_cols;

  int count() const { return static_cast<int>(size.rows * size.cols); }
  void copy(Strided<T> source, Strided<T> target) const {
    for (std::int64_t j = 0; j < size.cols; ++j) {
      const T* in = source.data + j * source.col_step;
      T* out = target.data + j * target.col_step;
      const std::int64_t top = std::clamp<std::int64_t>(j + 1 - whole_cols, 0, size.rows);
      if (source.row_step == 1 && target.row_step == 1) {
        std::copy(in + top, in + size.rows, out + top);
      } else {
        for (std::int64_t i = top; i < size.rows; ++i) out[i * target.row_step] = in[i * source.row_step];
      }
    }
  }
};

/// One side of an all-to-all exchange.
template <class T>
class Mail {
 public:
  void begin(int ranks) { counts.assign(ranks, 0); }
  void lay_out() {
    starts.resize(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    next_ = starts;
    values.resize(std::max<std::size_t>(values.size(), starts.back() + counts.back()));
  }
  Strided<T> take(int peer, const Piece<T>& piece) {
    return {values.data() + std::exchange(next_[peer], next_[peer] + piece.count()), 1, piece.size.rows};
  }

  std::vector<int> counts;
  std::vector<int> starts;
  std::vector<T> values;

 private:
  std::vector<int> next_;
};

template <class T>
class Redistribution {
 public:
  Redistribution(Grid& grid, const Submatrix& submatrix, T* local, Entries entries, Direction direction,
                 TiledMatrix<T>& tiles)
      : grid_{grid},
        me_{grid.runtime().rank()},
        local_{local, 1, submatrix.whole.leading_dimension},
        entries_{entries},
        direction_{direction},
        tiles_{tiles},
        rows_{runs_along(submatrix.whole.rows, submatrix.first_row, submatrix.size.rows,
                         tiles.tile_size().rows)},
        cols_{runs_along(submatrix.whole.cols, submatrix.first_col, submatrix.size.cols,
                         tiles.tile_size().cols)} {
    if (entries != Entries::upper_transposed) return;
    std::swap(rows_, cols_);
    std::swap(local_.row_step, local_.col_step);
  }

  /// A round for each square of tiles.
  void run() {
    const auto [rows, cols] = tiles_.tiles();
    const auto tile_bytes =
        static_cast<double>(sizeof(T) * tiles_.tile_size().rows * tiles_.tile_size().cols);
    // MPI counts in an int, and one rank may have all the blocks.
    const double bytes = std::min(buffer_bytes * grid_.runtime().ranks(), 0x1p32);
    const auto side = std::max<std::int64_t>(std::llround(std::sqrt(bytes / tile_bytes)), 1);
    for (std::int64_t left = 0; left < cols; left += side) {
      for (std::int64_t top = entries_ == Entries::all ? 0 : left; top < rows; top += side) {
        for (std::int64_t j = left; j < std::min(left + side, cols); ++j) {
          for (std::int64_t i = entries_ == Entries::all ? top : std::max(top, j);
               i < std::min(top + side, rows); ++i)
            add_pieces({i, j});
        }
        exchange();
        pieces_.clear();
        held_.clear();
      }
    }
  }

 private:
  /// Those that concern this rank.
  void add_pieces(TileIndex tile) {
    const int owner = tiles_.owner(tile);
    const MatrixView<T> view = owner == me_ ? hold(tile) : MatrixView<T>{};
    for (const Run& col : cols_[tile.col]) {
      for (const Run& row : rows_[tile.row]) {
        const int keeper = entries_ == Entries::upper_transposed ? grid_.rank_at(col.process, row.process)
                                                                 : grid_.rank_at(row.process, col.process);
        if (owner != me_ && keeper != me_) continue;
        const bool is_cut = entries_ != Entries::all && tile.row == tile.col;
        Piece<T> piece{
            {keeper}, {owner}, {row.length, col.length}, is_cut ? row.in_tile - col.in_tile + 1 : col.length};
        if (keeper == me_) {
          piece.from.memory = local_;
          piece.from.memory.data += row.local * local_.row_step + col.local * local_.col_step;
        }
        if (owner == me_) piece.to.memory = {&view(row.in_tile, col.in_tile), 1, view.ld};
        if (direction_ == Direction::out_of_tiles) std::swap(piece.from, piece.to);
        pieces_.push_back(piece);
      }
    }
  }

  MatrixView<T> hold(TileIndex tile) {
    Runtime& runtime = grid_.runtime();
    const auto& handle = tiles_(tile.row, tile.col);
    return *held_.emplace_back(direction_ == Direction::into_tiles ? runtime.overwrite(handle)
                                                                   : runtime.write(handle));
  }

  void exchange() {
    out_.begin(grid_.runtime().ranks());
    in_.begin(grid_.runtime().ranks());
    for (const Piece<T>& piece : pieces_) {
      if (piece.to.rank != me_) out_.counts[piece.to.rank] += piece.count();
      if (piece.from.rank != me_) in_.counts[piece.from.rank] += piece.count();
    }
    out_.lay_out();
    in_.lay_out();
    for (const Piece<T>& piece : pieces_) {
      if (piece.from.rank == me_)
        piece.copy(piece.from.memory,
                   piece.to.rank == me_ ? piece.to.memory : out_.take(piece.to.rank, piece));
    }
    MPI_Datatype type = std::is_same_v<T, float> ? MPI_FLOAT : MPI_DOUBLE;
    MPI_Alltoallv(out_.values.data(), out_.counts.data(), out_.starts.data(), type, in_.values.data(),
                  in_.counts.data(), in_.starts.data(), type, grid_.communicator());
    for (const Piece<T>& piece : pieces_) {
      if (piece.from.rank != me_) piece.copy(in_.take(piece.from.rank, piece), piece.to.memory);
    }
  }

  Grid& grid_;
  int me_;
  Strided<T> local_;
  Entries entries_;
  Direction direction_;
  TiledMatrix<T>& tiles_;
  std::vector<std::vector<Run>> rows_;
  std::vector<std::vector<Run>> cols_;
  std::vector<Acquired<MatrixView<T>>> held_;
  std::vector<Piece<T>> pieces_;
  Mail<T> out_;
  Mail<T> in_;
};

}  // namespace

template <class T>
void redistribute(Grid& grid, const Submatrix& submatrix, T* local, Entries entries, Direction direction,
                  TiledMatrix<T>& tiles) {
  Redistribution<T>{grid, submatrix, local, entries, direction, tiles}.run();
}

template void redistribute(Grid&, const Submatrix&, float*, Entries, Direction, TiledMatrix<float>&);
template void redistribute(Grid&, const Submatrix&, double*, Entries, Direction, TiledMatrix<double>&);

}  // namespace orrery::scalapack

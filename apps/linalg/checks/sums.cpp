#include "checks/sums.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

namespace orrery::linalg {
namespace {

Tiles tiles_of(Structure structure) { return structure == Structure::general ? Tiles::all : Tiles::lower; }

/// In column `j` of a tile: the first row that counts, and the first that is below the diagonal.
struct Rows {
  std::int64_t stored;
  std::int64_t off_diagonal;
};
Rows rows_of(Structure structure, bool is_diagonal_tile, std::int64_t j) {
  return structure != Structure::general && is_diagonal_tile ? Rows{j, j + 1} : Rows{0, 0};
}

template <class T>
void read_together(const TiledMatrix<T>& A, Tiles which,
                   const typename TiledMatrix<T>::template Visitor<const T>& visit) {
  detail::require(
      which == Tiles::all || (A.size().rows == A.size().cols && A.tile_size().rows == A.tile_size().cols),
      "the matrix to check must be square, in square tiles");
  A.runtime().together([&] { A.read_local(which, visit, {}); });
}

void add_term(Terms& terms, Wide entry, const Terms& factor) {
  terms.sum += entry * factor.sum;
  terms.squares += entry * entry * factor.squares;
}

/// Adds `part` to the entries of `whole` from `first` on.
template <class Entry>
void add_at(std::vector<Entry>& whole, std::int64_t first, const std::vector<Entry>& part) {
  std::transform(part.begin(), part.end(), whole.begin() + first, whole.begin() + first, std::plus{});
}

}  // namespace

template <class T>
Column multiply(const TiledMatrix<T>& A, Structure structure, Op op, const Column& x) {
  const bool is_symmetric = structure == Structure::symmetric;
  const bool as_stored = is_symmetric || op == Op::none;
  const bool as_transposed = is_symmetric || op == Op::transpose;
  detail::require(std::ssize(x) == (op == Op::none ? A.size().cols : A.size().rows), sizes_differ);
  Column y(op == Op::none ? A.size().rows : A.size().cols);
  std::mutex mutex;
  read_together(A, tiles_of(structure), [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
    Column by_row(as_stored ? tile.rows : 0);
    Column by_col(as_transposed ? tile.cols : 0);
    // Sums run in a register, since storing a long double is slow. Eight columns stay in the cache meanwhile.
    for (std::int64_t first = 0; as_stored && first < tile.cols; first += 8) {
      for (std::int64_t i = 0; i < tile.rows; ++i) {
        Terms terms = by_row[i];
        for (std::int64_t j = first; j < std::min(first + 8, tile.cols); ++j) {
          if (i >= rows_of(structure, row == col, j).stored) add_term(terms, tile(i, j), x[col + j]);
        }
        by_row[i] = terms;
      }
    }
    for (std::int64_t j = 0; as_transposed && j < tile.cols; ++j) {
      const Rows rows = rows_of(structure, row == col, j);
      Terms terms;
      for (std::int64_t i = is_symmetric ? rows.off_diagonal : rows.stored; i < tile.rows; ++i)
        add_term(terms, tile(i, j), x[row + i]);
      by_col[j] = terms;
    }
    const std::scoped_lock lock{mutex};
    if (as_stored) add_at(y, row, by_row);
    if (as_transposed) add_at(y, col, by_col);
  });
  A.runtime().all_reduce(std::span{y});
  return y;
}

template <class T>
std::vector<TiledDot> dot_with_columns(const Column& x, const TiledMatrix<T>& A, Op op) {
  const bool as_stored = op == Op::none;
  std::vector<TiledDot> dots(as_stored ? A.size().cols : A.size().rows);
  std::mutex mutex;
  read_together(A, Tiles::all, [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
    std::vector<TiledDot> of_tile(as_stored ? tile.cols : tile.rows);
    for (std::int64_t j = 0; j < tile.cols; ++j) {
      for (std::int64_t i = 0; i < tile.rows; ++i) {
        const Wide term = tile(i, j) * x[as_stored ? row + i : col + j].sum;
        TiledDot& dot = of_tile[as_stored ? j : i];
        dot.sum += term;
        dot.of_terms += std::abs(term);
      }
    }
    for (TiledDot& dot : of_tile) dot.of_tiles = std::abs(dot.sum);
    const std::scoped_lock lock{mutex};
    add_at(dots, as_stored ? col : row, of_tile);
  });
  A.runtime().all_reduce(std::span{dots});
  return dots;
}

template <class T>
Wide frobenius_norm(const TiledMatrix<T>& A) {
  Wide total = 0;
  std::mutex mutex;
  read_together(A, Tiles::all, [&](MatrixView<const T> tile, std::int64_t /*row*/, std::int64_t /*col*/) {
    Wide squares = 0;
    for (std::int64_t j = 0; j < tile.cols; ++j) {
      for (std::int64_t i = 0; i < tile.rows; ++i) squares += Wide{tile(i, j)} * tile(i, j);
    }
    const std::scoped_lock lock{mutex};
    total += squares;
  });
  A.runtime().all_reduce(std::span{&total, 1});
  return std::sqrt(total);
}

template <class T>
double scaled_one_norm(const TiledMatrix<T>& A, const std::vector<double>& scale) {
  std::vector<double> sums(scale.size());
  std::mutex mutex;
  read_together(A, Tiles::lower, [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
    std::vector<double> by_row(tile.rows);
    std::vector<double> by_col(tile.cols);
    for (std::int64_t j = 0; j < tile.cols; ++j) {
      double sum = row == col ? 1 : 0;
      for (std::int64_t i = row == col ? j + 1 : 0; i < tile.rows; ++i) {
        const double entry = std::abs(tile(i, j)) * scale[row + i] * scale[col + j];
        by_row[i] += entry;
        sum += entry;
      }
      by_col[j] = sum;
    }
    const std::scoped_lock lock{mutex};
    add_at(sums, row, by_row);
    add_at(sums, col, by_col);
  });
  A.runtime().all_reduce(std::span{sums});
  return std::ranges::max(sums);
}

template <class T>
std::vector<double> diagonal(const TiledMatrix<T>& A) {
  std::vector<double> entries(A.size().rows);
  read_together(A, Tiles::lower, [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
    for (std::int64_t i = 0; row == col && i < tile.rows; ++i) entries[row + i] = tile(i, i);
  });
  A.runtime().all_reduce(std::span{entries});
  return entries;
}

template Column multiply(const TiledMatrix<float>&, Structure, Op, const Column&);
template Column multiply(const TiledMatrix<double>&, Structure, Op, const Column&);
template std::vector<TiledDot> dot_with_columns(const Column&, const TiledMatrix<float>&, Op);
template std::vector<TiledDot> dot_with_columns(const Column&, const TiledMatrix<double>&, Op);
template Wide frobenius_norm(const TiledMatrix<float>&);
template Wide frobenius_norm(const TiledMatrix<double>&);
template double scaled_one_norm(const TiledMatrix<float>&, const std::vector<double>&);
template double scaled_one_norm(const TiledMatrix<double>&, const std::vector<double>&);
template std::vector<double> diagonal(const TiledMatrix<float>&);
template std::vector<double> diagonal(const TiledMatrix<double>&);

}  // namespace orrery::linalg

#include "checks.hpp"

#include <cmath>
#include <mutex>

#include "together.hpp"

namespace orrery::cli {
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
  together(A.runtime(), [&] { A.read_local(which, visit); });
}

}  // namespace

template <class T>
Column multiply(const TiledMatrix<T>& A, Structure structure, linalg::Op op, const Column& x) {
  const bool is_symmetric = structure == Structure::symmetric;
  const bool as_stored = is_symmetric || op == linalg::Op::none;
  const bool as_transposed = is_symmetric || op == linalg::Op::transpose;
  Column y(op == linalg::Op::none ? A.size().rows : A.size().cols);
  std::mutex mutex;
  read_together(A, tiles_of(structure), [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
    Column by_row(as_stored ? tile.rows : 0);
    Column by_col(as_transposed ? tile.cols : 0);
    // Sums run in a register, since storing a long double is slow. Eight columns stay in the cache meanwhile.
    for (std::int64_t first = 0; as_stored && first < tile.cols; first += 8) {
      for (std::int64_t i = 0; i < tile.rows; ++i) {
        Wide sum = 0;
        for (std::int64_t j = first; j < std::min(first + 8, tile.cols); ++j) {
          if (i >= rows_of(structure, row == col, j).stored) sum += tile(i, j) * x[col + j];
        }
        by_row[i] += sum;
      }
    }
    for (std::int64_t j = 0; as_transposed && j < tile.cols; ++j) {
      const Rows rows = rows_of(structure, row == col, j);
      Wide sum = 0;
      for (std::int64_t i = is_symmetric ? rows.off_diagonal : rows.stored; i < tile.rows; ++i)
        sum += tile(i, j) * x[row + i];
      by_col[j] = sum;
    }
    const std::scoped_lock lock{mutex};
    for (std::size_t i = 0; i < by_row.size(); ++i) y[row + i] += by_row[i];
    for (std::size_t j = 0; j < by_col.size(); ++j) y[col + j] += by_col[j];
  });
  A.runtime().all_reduce(std::span{y});
  return y;
}

template <class T>
Wide frobenius_norm(const TiledMatrix<T>& A, Structure structure) {
  Wide total = 0;
  std::mutex mutex;
  read_together(A, tiles_of(structure), [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
    Wide on_diagonal = 0;
    Wide others = 0;
    for (std::int64_t j = 0; j < tile.cols; ++j) {
      const Rows rows = rows_of(structure, row == col, j);
      if (rows.stored != rows.off_diagonal) on_diagonal += Wide{tile(j, j)} * tile(j, j);
      for (std::int64_t i = rows.off_diagonal; i < tile.rows; ++i) others += Wide{tile(i, j)} * tile(i, j);
    }
    const std::scoped_lock lock{mutex};
    total += on_diagonal + (structure == Structure::symmetric ? 2 : 1) * others;
  });
  A.runtime().all_reduce(std::span{&total, 1});
  return std::sqrt(total);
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

template Column multiply(const TiledMatrix<float>&, Structure, linalg::Op, const Column&);
template Column multiply(const TiledMatrix<double>&, Structure, linalg::Op, const Column&);
template Wide frobenius_norm(const TiledMatrix<float>&, Structure);
template Wide frobenius_norm(const TiledMatrix<double>&, Structure);
template std::vector<double> diagonal(const TiledMatrix<float>&);
template std::vector<double> diagonal(const TiledMatrix<double>&);

}  // namespace orrery::cli

#include <fmt/format.h>

#include <orrery/linalg.hpp>

#include "codelets.hpp"
#include "tile_tasks.hpp"

namespace orrery::linalg {
namespace {

template <class T>
void require_square(const TiledMatrix<T>& A) {
  if (A.size().rows != A.size().cols || A.tile_size().rows != A.tile_size().cols) {
    throw UsageError{
        fmt::format("Cholesky needs a square matrix in square tiles, not {} x {} in tiles of {} x {}",
                    A.size().rows, A.size().cols, A.tile_size().rows, A.tile_size().cols)};
  }
}

/// For the task of step k on tile (i, j): the length of the longest chain that follows it, less a constant.
/// This also starts a GPU on the top left corner, where few tiles give much work, while the rest are copied.
int urgency(std::int64_t i, std::int64_t j, std::int64_t k) { return static_cast<int>(-(i + j + k)); }

}  // namespace

void throw_not_positive_definite(std::int64_t minor) {
  throw KernelError{fmt::format("leading minor {} is not positive definite", minor), minor};
}

std::optional<std::int64_t> failed_minor(const TaskError& error) {
  const Failure& failure = error.failure();
  const bool is_ours =
      failure.codelet == Codelets<float>::potrf.name || failure.codelet == Codelets<double>::potrf.name;
  return is_ours && failure.code > 0 ? std::optional{failure.code} : std::nullopt;
}

template <class T>
void cholesky(TiledMatrix<T>& A) {
  require_square(A);
  using Do = Codelets<T>;
  const TileTasks tasks{A.runtime()};
  const std::int64_t tiles = A.tiles().rows;
  for (std::int64_t k = 0; k < tiles; ++k) {
    // A(k,k) = L(k,k) L(k,k)^T
    tasks.submit(urgency(k, k, k), Do::potrf, at(A, k, k), k * A.tile_size().rows);
    // L(i,k) = A(i,k) L(k,k)^-T
    for (std::int64_t i = k + 1; i < tiles; ++i)
      tasks.submit(urgency(i, k, k), Do::trsm_right, at(A, k, k), at(A, i, k));
    tasks.done_with(at(A, k, k));

    // A(i,j) -= L(i,k) L(j,k)^T
    for (std::int64_t j = k + 1; j < tiles; ++j) {
      tasks.submit(urgency(j, j, k), Do::syrk, at(A, j, k), at(A, j, j));
      for (std::int64_t i = j + 1; i < tiles; ++i) {
        tasks.submit(urgency(i, j, k), Do::template gemm<InOut>, T{-1}, at(A, i, k), Op::none, at(A, j, k),
                     Op::transpose, T{1}, at(A, i, j));
      }
      tasks.done_with(at(A, j, k));
    }
  }
}

template <class T>
void cholesky_solve(const TiledMatrix<T>& L, TiledMatrix<T>& B) {
  require_square(L);
  if (&L == &B || &L.runtime() != &B.runtime() || B.size().rows != L.size().rows ||
      B.tile_size().rows != L.tile_size().rows) {
    throw UsageError{
        "the right-hand sides must be another matrix of the same runtime, with the factor's rows and tile "
        "height"};
  }
  using Do = Codelets<T>;
  const TileTasks tasks{L.runtime()};
  const std::int64_t tiles = L.tiles().rows;
  // With few right-hand sides it is cheaper to take them to the factor, and back, than the reverse.
  const bool factor_stays = 2 * B.size().cols < L.tile_size().cols;
  const auto rank_for = [&](const TileRef<T>& l) {
    return factor_stays ? std::optional{l.owner()} : std::nullopt;
  };
  // The solve comes after any factorisation that it overlaps with.
  const int last = urgency(tiles, tiles, tiles);

  // B = L^-1 B from the top, and then B = L^-T B from the bottom.
  for (const Op op : {Op::none, Op::transpose}) {
    const auto in_turn = [&](std::int64_t step) { return op == Op::none ? step : tiles - 1 - step; };
    for (std::int64_t step = 0; step < tiles; ++step) {
      const std::int64_t k = in_turn(step);
      for (std::int64_t later = step; later < tiles; ++later) {
        const std::int64_t i = in_turn(later);
        const TileRef<T> l = at(L, std::max(i, k), std::min(i, k));
        for (std::int64_t c = 0; c < B.tiles().cols; ++c) {
          if (i == k) {
            tasks.submit({last, rank_for(l)}, Do::trsm_left, l, op, at(B, k, c));
          } else {
            tasks.submit({last, rank_for(l)}, Do::template gemm<InOut>, T{-1}, l, op, at(B, k, c), Op::none,
                         T{1}, at(B, i, c));
          }
        }
        tasks.done_with(l);
      }
      for (std::int64_t c = 0; c < B.tiles().cols; ++c) tasks.done_with(at(B, k, c));
    }
  }
}

template void cholesky(TiledMatrix<float>&);
template void cholesky(TiledMatrix<double>&);
template void cholesky_solve(const TiledMatrix<float>&, TiledMatrix<float>&);
template void cholesky_solve(const TiledMatrix<double>&, TiledMatrix<double>&);

}  // namespace orrery::linalg

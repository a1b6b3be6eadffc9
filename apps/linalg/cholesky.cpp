#include <fmt/format.h>

#include <limits>

#include <orrery/linalg.hpp>

#include "algorithms.hpp"
#include "blocks.hpp"
#include "codelets.hpp"
#include "loans.hpp"
#include "sweep.hpp"

namespace orrery::linalg {
namespace {

template <class T>
void require_factorable(const TiledMatrix<T>& A) {
  A.require_unsplit(Tiles::lower);
  if (A.size().rows != A.size().cols || A.tile_size().rows != A.tile_size().cols) {
    throw UsageError{
        fmt::format("Cholesky needs a square matrix in square tiles, not {} x {} in tiles of {} x {}",
                    A.size().rows, A.size().cols, A.tile_size().rows, A.tile_size().cols)};
  }
}

/// Below every task of a factorisation.
constexpr int least_priority = std::numeric_limits<int>::min() / 2;

/// Tasks of an earlier turn go first.
int priority_of_turn(std::int64_t turn) {
  return static_cast<int>(std::max<std::int64_t>(-turn, least_priority + 1));
}

/// The tasks that write this block of tiles. Those above it and to its left have been submitted.
/// `turn(i, j, k)` is that of step k on tile (i, j).
template <class Do, class T>
void submit_block(TileTasks& tasks, TiledMatrix<T>& A, const Lines& columns, const Block& block, Range steps,
                  const auto& turn) {
  const auto priority = [&](auto... task) {
    return TaskOptions{.priority = priority_of_turn(turn(task...))};
  };
  const auto& [rows, cols] = block;
  for (std::int64_t k = steps.first; k < std::min(steps.end, cols.end); ++k) {
    if (cols.has(k)) {
      // A(k,k) = L(k,k) L(k,k)^T
      if (rows.has(k)) tasks.submit(priority(k, k, k), Do::potrf, at(A, k, k), k * A.tile_size().rows);
      // L(i,k) = A(i,k) L(k,k)^-T
      for (std::int64_t i = rows.first_after(k); i < rows.end; ++i)
        tasks.submit(priority(i, k, k), Do::trsm_right, at(A, k, k), at(A, i, k));
      tasks.done_with(at(A, k, k));
    }

    // A(i,j) -= L(i,k) L(j,k)^T
    const Sweep sweep{columns, rows.first_after(k), rows.end,
                      [&](std::int64_t i) { return at(A, i, k).is_owned(); }};
    for (std::int64_t j = cols.first_after(k); j < cols.end; ++j) {
      if (rows.has(j)) tasks.submit(priority(j, j, k), Do::syrk, at(A, j, k), at(A, j, j));
      sweep.along(j, rows.first_after(j), at(A, j, k), [&](std::int64_t i) {
        tasks.submit(priority(i, j, k), Do::template gemm<InOut>, T{-1}, at(A, i, k), Op::none, at(A, j, k),
                     Op::transpose, T{1}, at(A, i, j));
      });
      tasks.done_with(at(A, j, k));
    }
  }
}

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
void require_solvable(const TiledMatrix<T>& L, const TiledMatrix<T>& B) {
  require_factorable(L);
  B.require_unsplit(Tiles::all);
  if (&L == &B || &L.runtime() != &B.runtime() || B.size().rows != L.size().rows ||
      B.tile_size().rows != L.tile_size().rows) {
    throw UsageError{
        "the right-hand sides must be another matrix of the same runtime, with the factor's rows and tile "
        "height"};
  }
}

template <class T, class Do>
Effort submit_cholesky(TiledMatrix<T>& A, Step only, Runtime::Site site) {
  require_factorable(A);
  const std::int64_t tiles = A.tiles().rows;
  const Range steps = steps_of(only, tiles);
  TileTasks tasks{A.runtime(), site};
  const Lines columns{A.tiles_here(Tiles::lower), Lines::Along::columns};
  const auto submit = [&](const Block& block, const auto& turn) {
    submit_block<Do>(tasks, A, columns, block, steps, turn);
  };
  const Block whole{{0, tiles}, {0, tiles}};
  const double room = room_in_tiles(A.runtime().machine(), tile_bytes(A));

  if (only || !sole_owner(A, Tiles::lower)) {
    // A rank keeps the panels of only a few steps, and a caller waits for each step while the next runs. So
    // only the nearest columns overtake the rest of a step.
    const std::int64_t ahead = only ? 2 : 3;
    submit(whole, [=](auto i, auto j, auto k) {
      return std::min(j, k + ahead) * (tiles + 1) + (j <= k + ahead ? i : tiles);
    });
  } else if (2 * room >= static_cast<double>(tiles) * static_cast<double>(tiles + 1)) {
    // The longest chain first. This also starts a GPU on the top left corner, where few tiles give much work,
    // while the rest are copied.
    submit(whole, [](auto i, auto j, auto k) { return i + j + k; });
  } else {
    std::int64_t number = 0;
    for (const Block& block : blocks_of(A.tiles(), Tiles::lower, static_cast<std::int64_t>(block_side(room))))
      submit(block, [turn = number++](auto... /*task*/) { return turn; });
  }
  return tasks.effort();
}

template <class T, class Do>
Effort submit_solve(const TiledMatrix<T>& L, TiledMatrix<T>& B, Step only, Runtime::Site site) {
  require_solvable(L, B);
  const std::int64_t tiles = L.tiles().rows;
  const std::int64_t cols = B.tiles().cols;
  const Range steps = steps_of(only, 2 * tiles);
  TileTasks tasks{L.runtime(), site};
  const Lines rows{B.tiles_here(Tiles::all), Lines::Along::rows};
  // With few right-hand sides it is cheaper to take them to the factor, and back, than the reverse.
  const bool factor_stays = 2 * B.size().cols < L.tile_size().cols;

  // B = L^-1 B from the top, and then B = L^-T B from the bottom.
  for (std::int64_t step = steps.first; step < steps.end; ++step) {
    const Op op = step < tiles ? Op::none : Op::transpose;
    const auto in_turn = [&](std::int64_t turn) { return op == Op::none ? turn : tiles - 1 - turn; };
    const std::int64_t k = in_turn(step % tiles);
    const Sweep sweep{rows, 0, cols, [&](std::int64_t c) { return at(B, k, c).is_owned(); }};
    for (std::int64_t later = step % tiles; later < tiles; ++later) {
      const std::int64_t i = in_turn(later);
      const TileRef<T> l = at(L, std::max(i, k), std::min(i, k));
      const std::optional<int> rank = factor_stays ? std::optional{l.owner()} : std::nullopt;
      // The solve comes after any factorisation that it overlaps with.
      const TaskOptions last{.priority = least_priority, .rank = rank};
      const auto update = [&](std::int64_t c) {
        if (i == k) return tasks.submit(last, Do::trsm_left, l, op, at(B, k, c));
        tasks.submit(last, Do::template gemm<InOut>, T{-1}, l, op, at(B, k, c), Op::none, T{1}, at(B, i, c));
      };
      if (factor_stays) {
        for (std::int64_t c = 0; c < cols; ++c) update(c);
      } else {
        sweep.along(i, 0, l, update);
      }
      tasks.done_with(l);
    }
    for (std::int64_t c = 0; c < cols; ++c) tasks.done_with(at(B, k, c));
  }
  return tasks.effort();
}

template <class T>
void cholesky(TiledMatrix<T>& A, Step step, Runtime::Site site) {
  // Between steps, the tiles would leave the GPU and return.
  Loans loans{A.runtime(), site};
  if (!step) loans.to_drivers(A, Tiles::lower);
  loans.during([&] { submit_cholesky(A, step, site); });
}

template <class T>
void cholesky_solve(const TiledMatrix<T>& L, TiledMatrix<T>& B, Step step, Runtime::Site site) {
  require_solvable(L, B);
  Loans loans{L.runtime(), site};
  if (!step) loans.to_drivers(L, Tiles::lower).to_drivers(B, Tiles::all);
  loans.during([&] { submit_solve(L, B, step, site); });
}

template Effort submit_cholesky(TiledMatrix<double>&, Step, Runtime::Site);
template Effort submit_solve(const TiledMatrix<double>&, TiledMatrix<double>&, Step, Runtime::Site);
template Effort submit_cholesky<float, Codelets<TensorFloat>>(TiledMatrix<float>&, Step, Runtime::Site);
template Effort submit_solve<float, ThinCodelets<float>>(const TiledMatrix<float>&, TiledMatrix<float>&, Step,
                                                         Runtime::Site);
template void require_solvable(const TiledMatrix<double>&, const TiledMatrix<double>&);
template void cholesky(TiledMatrix<float>&, Step, Runtime::Site);
template void cholesky(TiledMatrix<double>&, Step, Runtime::Site);
template void cholesky_solve(const TiledMatrix<float>&, TiledMatrix<float>&, Step, Runtime::Site);
template void cholesky_solve(const TiledMatrix<double>&, TiledMatrix<double>&, Step, Runtime::Site);

}  // namespace orrery::linalg

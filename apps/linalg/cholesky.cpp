#include <orrery/linalg/cholesky.hpp>

#include "algorithms.hpp"
#include "blocks.hpp"
#include "call.hpp"
#include "kernels/instantiate.hpp"
#include "loans.hpp"
#include "sweep.hpp"

namespace orrery::linalg {
namespace {

/// The tasks that write this block of pieces. Those above it and to its left have been submitted.
/// `turn(i, j, k)` is that of step k on piece (i, j).
template <class T>
void factor_block(BlasTasks<T>& tasks, const Tiling<T>& A, const Block& block, Range steps,
                  const std::function<std::int64_t(std::int64_t, std::int64_t, std::int64_t)>& turn) {
  const auto& [rows, cols] = block;
  for (std::int64_t k = steps.first; k < std::min(steps.end, cols.end); ++k) {
    if (cols.has(k)) {
      // A(k,k) = L(k,k) L(k,k)^H
      if (rows.has(k)) tasks.potrf(in_turn(turn(k, k, k)), A(k, k), A.rows.start(k));
      // L(i,k) = A(i,k) L(k,k)^-H
      for (std::int64_t i = rows.first_after(k); i < rows.end; ++i)
        tasks.trsm(in_turn(turn(i, k, k)), 1, A(k, k), A(i, k).adjoint());
      tasks.done_with(A(k, k));
    }

    // A(i,j) -= L(i,k) L(j,k)^H
    const Sweep sweep{tasks, A, {rows.first_after(k), rows.end}, [&](std::int64_t i) { return A(i, k); }};
    for (std::int64_t j = cols.first_after(k); j < cols.end; ++j) {
      if (rows.has(j))
        tasks.herk(in_turn(turn(j, j, k)), -1, A(j, k), 1, A(j, j).as(Structure::hermitian, true));
      sweep.column({rows.first_after(j), rows.end}, j, A(j, k), [&](std::int64_t i) {
        tasks.gemm(in_turn(turn(i, j, k)), -1, A(i, k), A(j, k).adjoint(), 1, A(i, j));
      });
      tasks.done_with(A(j, k));
    }
  }
}

/// Overwrites the lower triangle L with that of L^H L.
template <class T>
void multiply_by_adjoint(BlasTasks<T>& tasks, const Tiling<T>& A) {
  for (std::int64_t k = 0; k < A.rows.count(); ++k) {
    const TaskOptions options = in_turn(after_factorisations + A.rows.count() + k);
    // A(i,j) += L(k,i)^H L(k,j)
    const Sweep sweep{tasks, A, {0, k}, [&](std::int64_t i) { return A(k, i); }};
    for (std::int64_t j = 0; j < k; ++j) {
      tasks.herk(options, 1, A(k, j).adjoint(), 1, A(j, j).as(Structure::hermitian, true));
      sweep.column({j + 1, k}, j, A(k, j),
                   [&](std::int64_t i) { tasks.gemm(options, 1, A(k, i).adjoint(), A(k, j), 1, A(i, j)); });
    }
    // A(k,j) = L(k,k)^H L(k,j)
    for (std::int64_t j = 0; j < k; ++j) tasks.trmm(options, 1, A(k, k).adjoint(), A(k, j));
    // A(k,k) = L(k,k)^H L(k,k)
    tasks.lauum(options, A(k, k));
  }
}

}  // namespace

template <class T>
void submit_cholesky(BlasTasks<T>& tasks, const TiledView<T>& matrix, Step only) {
  const Tiling<T> A{lower_factor(matrix), panels_of(lower_factor(matrix))};
  const std::int64_t count = A.rows.count();
  const Range steps = steps_of(only, count);
  const Block whole{{0, count}, {0, count}};
  const double room = room_in_tiles(tasks.runtime().machine(), tile_bytes(matrix));

  if (only || !sole_owner(A.view)) {
    // A caller waits for each step while the next runs.
    const std::int64_t ahead = only ? 2 : 3;
    factor_block(tasks, A, whole, steps, [=](auto i, auto j, auto k) {
      return turn_with_lookahead(j, k, ahead) * (count + 1) + (j <= k + ahead ? i : count);
    });
  } else if (2 * room >= static_cast<double>(count) * static_cast<double>(count + 1)) {
    // The longest chain first. This also starts a GPU on the top left corner, where few tiles give much work,
    // while the rest are copied.
    factor_block(tasks, A, whole, steps, [](auto i, auto j, auto k) { return i + j + k; });
  } else {
    std::int64_t number = 0;
    for (const Block& block :
         blocks_of({count, count}, Tiles::lower, static_cast<std::int64_t>(block_side(room))))
      factor_block(tasks, A, block, steps, [turn = number++](auto... /*task*/) { return turn; });
  }
}

template <class T>
void submit_cholesky_solve(BlasTasks<T>& tasks, const TiledView<T>& factor, const TiledView<T>& B,
                           Step only) {
  const TiledView<T> L = lower_factor(factor);
  const std::int64_t count = triangle_cuts(L, B).count();
  const Range steps = steps_of(only, 2 * count);
  // X = L^-H (L^-1 B)
  if (steps.first < count) submit_trsm(tasks, 1, L, B, Singular::unchecked, only);
  if (steps.end > count)
    submit_trsm(tasks, 1, L.adjoint(), B, Singular::unchecked, only ? Step{*only - count} : only);
}

template <class T>
void cholesky(const TiledView<T>& A, Step step, Site site) {
  require_square("the matrix", A.size());
  Call<T>{{}, lower_factor(A), site}.submit([&](BlasTasks<T>& tasks) { submit_cholesky(tasks, A, step); },
                                            step);
}

template <class T>
void cholesky_solve(const TiledView<T>& factor, const TiledView<T>& B, Step step, Site site) {
  require_system(factor.size(), B.region());
  Call<T>{{lower_factor(factor)}, B, site}.submit(
      [&](BlasTasks<T>& tasks) { submit_cholesky_solve(tasks, factor, B, step); }, step);
}

template <class T>
void cholesky_inverse(const TiledView<T>& factor, Site site) {
  require_square("the factor", factor.size());
  const TiledView<T> L = lower_factor(factor);
  // A^-1 = L^-H L^-1
  Call<T>{{}, L, site}.submit([&](BlasTasks<T>& tasks) {
    submit_triangular_inverse(tasks, L);
    multiply_by_adjoint(tasks, {L, panels_of(L)});
  });
}

#define ORRERY_INSTANCES(T)                                                                           \
  template void submit_cholesky(BlasTasks<T>&, const TiledView<T>&, Step);                            \
  template void submit_cholesky_solve(BlasTasks<T>&, const TiledView<T>&, const TiledView<T>&, Step); \
  template void cholesky(const TiledView<T>&, Step, Site);                                            \
  template void cholesky_solve(const TiledView<T>&, const TiledView<T>&, Step, Site);                 \
  template void cholesky_inverse(const TiledView<T>&, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

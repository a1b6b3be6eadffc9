// Solves and products with a triangle, and its inverse. B A from the right is (A^H B^H)^H from the left.

#include "algorithms.hpp"
#include "blocks.hpp"
#include "call.hpp"
#include "kernels/instantiate.hpp"
#include "sweep.hpp"

namespace orrery::linalg {
namespace {

/// The order in which an algorithm takes the rows of a triangle.
enum class Direction : std::uint8_t { from_corner, towards_corner };

/// One step k for each row of the triangle A. It calls `on_diagonal(options, k, c)` for each column c of B,
/// and `off_diagonal(options, i, k, c)` for each other piece A(i,k). A solve goes from the corner where A has
/// one piece a row, and has the diagonal first. A product goes towards that corner, and has it last.
template <class T>
void for_each_step(BlasTasks<T>& tasks, const Tiling<T>& A, const Tiling<T>& B, Direction direction,
                   Range steps, const auto& on_diagonal, const auto& off_diagonal) {
  const std::int64_t count = A.rows.count();
  const bool is_solve = direction == Direction::from_corner;
  const auto row_at = [&](std::int64_t distance) {
    return A.form().is_lower() ? distance : count - 1 - distance;
  };
  const Tiling<T> by_rows = B.with(Op::transpose);
  const Range cols{0, B.cols.count()};
  const bool stays = factor_stays(A.cols, B.cols);
  for (std::int64_t step = steps.first; step < steps.end; ++step) {
    const std::int64_t distance = is_solve ? step : count - 1 - step;
    const std::int64_t k = row_at(distance);
    const Sweep sweep{tasks, by_rows, cols, [&](std::int64_t c) { return B(k, c); }};
    const auto submit_row = [&](std::int64_t later) {
      const std::int64_t i = row_at(later);
      const std::int64_t turn = is_solve ? turn_with_lookahead(later, step, 2) : step;
      const TaskOptions options =
          in_turn(after_factorisations + turn, stays ? std::optional{A(i, k).owner()} : std::nullopt);
      const auto submit = [&](std::int64_t c) {
        i == k ? on_diagonal(options, k, c) : off_diagonal(options, i, k, c);
      };
      if (stays) {
        for (std::int64_t c = 0; c < cols.end; ++c) submit(c);
      } else {
        sweep.column(i, A(i, k), submit);
      }
      tasks.done_with(A(i, k));
    };
    if (is_solve) submit_row(distance);
    for (std::int64_t later = distance + 1; later < count; ++later) submit_row(later);
    if (!is_solve) submit_row(distance);
    for (std::int64_t c = 0; c < cols.end; ++c) tasks.done_with(B(k, c));
  }
}

template <class T>
void submit_trmm(BlasTasks<T>& tasks, T alpha, const TiledView<T>& triangle, const TiledView<T>& factor) {
  const Cuts cuts = triangle_cuts(triangle, factor);
  const Tiling<T> A{triangle, cuts, cuts};
  const Tiling<T> B{factor, cuts, col_cuts(factor)};
  for_each_step(
      tasks, A, B, Direction::towards_corner, {0, cuts.count()},
      // B(k,c) = alpha A(k,k) B(k,c)
      [&](const TaskOptions& options, auto k, auto c) { tasks.trmm(options, alpha, A(k, k), B(k, c)); },
      // B(i,c) += alpha A(i,k) B(k,c)
      [&](const TaskOptions& options, auto i, auto k, auto c) {
        tasks.gemm(options, alpha, A(i, k), B(k, c), 1, B(i, c));
      });
}

/// Checks the arguments of `trsm` or `trmm`, and runs `algorithm(tasks, alpha, A, B)` from the left.
template <class T>
void from_the_left(Side side, T alpha, const TiledView<T>& A, const TiledView<T>& B, Site site,
                   const auto& algorithm) {
  require_triangle("A", A.region());
  require_general("B", B.region());
  const std::int64_t order = side == Side::left ? B.size().rows : B.size().cols;
  require_size("the triangle", A.size(), {order, order});
  Call<T>{{A}, B, site}.submit([&](BlasTasks<T>& tasks) {
    if (alpha == T{0}) return submit_fill(tasks, 0, 0, 0, B);
    side == Side::left ? algorithm(tasks, alpha, A, B)
                       : algorithm(tasks, conjugate_of(alpha), A.adjoint(), B.adjoint());
  });
}

}  // namespace

template <class T>
void submit_trsm(BlasTasks<T>& tasks, Factor<T> alpha, const TiledView<T>& triangle,
                 const TiledView<T>& sides, Singular singular, Step only) {
  const Cuts cuts = triangle_cuts(triangle, sides);
  const Tiling<T> A{triangle, cuts, cuts};
  const Tiling<T> B{sides, cuts, col_cuts(sides)};
  const auto scale_in = [&](std::int64_t k) {
    return k == (A.form().is_lower() ? 0 : cuts.count() - 1) ? alpha : T{1};
  };
  for_each_step(
      tasks, A, B, Direction::from_corner, steps_of(only, cuts.count()),
      // X(k,c) = A(k,k)^-1 B(k,c)
      [&](const TaskOptions& options, auto k, auto c) {
        const auto first = singular == Singular::fails ? std::optional{cuts.start(k)} : std::nullopt;
        tasks.trsm(options, scale_in(k), A(k, k), B(k, c), first);
      },
      // B(i,c) -= A(i,k) X(k,c)
      [&](const TaskOptions& options, auto i, auto k, auto c) {
        tasks.gemm(options, -1, A(i, k), B(k, c), scale_in(k), B(i, c));
      });
}

template <class T>
void submit_triangular_inverse(BlasTasks<T>& tasks, const TiledView<T>& triangle) {
  const TiledView<T> lower = triangle.region().form.is_lower() ? triangle : triangle.adjoint();
  const Tiling<T> A{lower, panels_of(lower)};
  const std::int64_t count = A.rows.count();
  for (std::int64_t k = 0; k < count; ++k) {
    const auto in_row = [&](std::int64_t i) {
      return in_turn(after_factorisations + turn_with_lookahead(i, k, 2));
    };
    // A(i,k) = -A(i,k) A(k,k)^-1
    for (std::int64_t i = k + 1; i < count; ++i)
      tasks.trsm(in_row(k - 1), -1, A(k, k).adjoint(), A(i, k).adjoint());
    // A(i,j) += A(i,k) A(k,j)
    const Sweep sweep{tasks, A, {k + 1, count}, [&](std::int64_t i) { return A(i, k); }};
    for (std::int64_t j = 0; j < k; ++j)
      sweep.column(j, A(k, j),
                   [&](std::int64_t i) { tasks.gemm(in_row(i), 1, A(i, k), A(k, j), 1, A(i, j)); });
    for (std::int64_t i = k + 1; i < count; ++i) tasks.done_with(A(i, k));
    // A(k,j) = A(k,k)^-1 A(k,j)
    for (std::int64_t j = 0; j < k; ++j) tasks.trsm(in_row(count), 1, A(k, k), A(k, j));
    // A(k,k) = A(k,k)^-1
    tasks.trtri(in_row(count), A(k, k), A.rows.start(k));
  }
}

template <class T>
void trsm(Side side, Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B, Site site) {
  from_the_left(side, alpha, A, B, site, [](BlasTasks<T>& tasks, T factor, const auto&... views) {
    submit_trsm(tasks, factor, views..., Singular::fails);
  });
}

template <class T>
void trmm(Side side, Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B, Site site) {
  from_the_left(side, alpha, A, B, site, submit_trmm<T>);
}

template <class T>
void triangular_inverse(const TiledView<T>& A, Site site) {
  require_triangle("the matrix", A.region());
  Call<T>{{}, A, site}.submit([&](BlasTasks<T>& tasks) { submit_triangular_inverse(tasks, A); });
}

#define ORRERY_INSTANCES(T)                                                                              \
  template void submit_trsm(BlasTasks<T>&, T, const TiledView<T>&, const TiledView<T>&, Singular, Step); \
  template void submit_triangular_inverse(BlasTasks<T>&, const TiledView<T>&);                           \
  template void trsm(Side, T, const TiledView<T>&, const TiledView<T>&, Site);                           \
  template void trmm(Side, T, const TiledView<T>&, const TiledView<T>&, Site);                           \
  template void triangular_inverse(const TiledView<T>&, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

#include <orrery/linalg/lu.hpp>

#include <fmt/format.h>

#include "algorithms.hpp"
#include "blocks.hpp"
#include "call.hpp"
#include "interchanges.hpp"
#include "kernels/instantiate.hpp"
#include "loans.hpp"
#include "panel.hpp"
#include "sweep.hpp"

namespace orrery::linalg {
namespace {

/// P panel = L U. The last parameter places the panel in the matrix.
template <class T>
struct PanelLu : TileKernel {
  using Number = T;
  using Pieces = std::vector<Operand<T>>;
  using Signature =
      linalg::Signature<Many<InOut<Matrix<T>>>, Out<Matrix<std::int64_t>>, Scratch<Vector<T>>, std::int64_t>;
  static constexpr bool is_urgent = true;

  static void run(Blas<T>& blas, const Pieces& panel, Operand<std::int64_t> pivots, VectorView<T> room,
                  std::int64_t first) {
    on_stacked(blas, panel, room, [&](Operand<T> stack) {
      blas.getrf(stack.entries(), pivots.entries());
      blas.check_entries({stack.entries()}, first);
    });
  }
  static double flops(const Pieces& panel, const auto&... /*rest*/) {
    const auto n = static_cast<double>(panel.front().cols());
    return n * n * (static_cast<double>(total_rows(panel)) - n / 3);
  }
};

/// A tile for each step, on the rank that factors its panel.
template <class T>
TiledMatrix<std::int64_t> pivot_storage(const TiledView<T>& matrix, const Panels& panels, Site site) {
  const Tiling<T> A{matrix, panels};
  std::vector<int> owners;
  std::int64_t widest = 0;
  for (std::int64_t k = 0; k < panels.count(); ++k) {
    owners.push_back(borrower_of(matrix.matrix(), A(k, k).owner()));
    widest = std::max(widest, panels.rows.length(k));
  }
  return {matrix.matrix().runtime(),
          {widest, panels.count() * pivot_columns},
          {widest, pivot_columns},
          Distribution::custom({owners}),
          {},
          site};
}

/// B = P B, or P^T B
template <class T>
void submit_permutation(BlasTasks<T>& tasks, const Pivots& pivots, Op op, const TiledView<T>& matrix) {
  with_rows_cut(tasks, matrix, pivots.panels().rows, [&](const Tiling<T>& B) {
    Interchanges<T> interchanges{tasks, pivots, B};
    for (std::int64_t step = 0; step < pivots.steps(); ++step) {
      const std::int64_t k = Form{op}.is_transposed() ? pivots.steps() - 1 - step : step;
      for (std::int64_t j = 0; j < B.cols.count(); ++j)
        interchanges.submit(in_turn(after_factorisations), k, j, op);
    }
  });
}

template <class T>
void require_pivots_of(const TiledView<T>& A, const Pivots& pivots) {
  require_general("the matrix", A.region());
  if (panels_of(A).op != pivots.panels().op) {
    throw UsageError{
        "the pivots are those of another transpose or adjoint of this matrix: pass the view that was "
        "factored, and give lu_solve an Op to solve with its transpose"};
  }
  require_size("the matrix of these pivots", A.size(),
               {pivots.panels().rows.size(), pivots.panels().cols.size()});
  if (&A.matrix().runtime() != &pivots.storage().runtime())
    throw UsageError{"the pivots belong to another runtime"};
}

void take_interchanges(Pivots& pivots, const std::vector<std::int64_t>& rows, Site site) {
  const Cuts& cuts = pivots.panels().rows;
  if (const std::int64_t count = std::min(cuts.size(), pivots.panels().cols.size());
      std::ssize(rows) != count)
    throw UsageError{fmt::format("there must be {} interchanges, not {}", count, rows.size())};
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    if (rows[i] < i || rows[i] >= cuts.size()) {
      throw UsageError{fmt::format("row {} must be interchanged with one from {} to {}, not with {}", i, i,
                                   cuts.size() - 1, rows[i])};
    }
  }
  const auto fill = [&](MatrixView<std::int64_t> tile, std::int64_t /*row*/, std::int64_t col) {
    const std::int64_t k = col / pivot_columns;
    const MatrixView<std::int64_t> step = tile.block(0, 0, cuts.length(k), pivot_columns);
    for (std::int64_t i = 0; i < step.rows; ++i)
      step(i, pivot_interchange) = rows[cuts.start(k) + i] - cuts.start(k) + 1;
    for (std::int64_t i = 0; i < step.rows; ++i) compose_interchanges(step, i);
  };
  pivots.storage().fill_local(Tiles::all, fill, site);
}

}  // namespace

template <class T>
Pivots::Pivots(const TiledView<T>& A, Site site)
    : panels_{std::make_shared<Panels>(panels_of(A))}, storage_{pivot_storage(A, *panels_, site)} {}

template <class T>
Pivots::Pivots(const TiledView<T>& A, const std::vector<std::int64_t>& interchanges, Site site)
    : Pivots{A, site} {
  take_interchanges(*this, interchanges, site);
}

template <class T>
void submit_lu(BlasTasks<T>& tasks, const TiledView<T>& matrix, const Pivots& pivots, Step only) {
  const Tiling<T> A{matrix, pivots.panels()};
  const std::int64_t rows = A.rows.count();
  const Range steps = steps_of(only, pivots.steps());
  const auto room = tasks.runtime().template create<Vector<T>>({A.rows.size() * pivots.storage().size().rows},
                                                               {}, tasks.site());
  const bool is_alone = !only && sole_owner(matrix);
  Interchanges<T> interchanges{tasks, pivots, A};

  for (std::int64_t k = steps.first; k < steps.end; ++k) {
    const auto in_column = [&](std::int64_t j, std::int64_t stage) {
      return in_turn(2 * (is_alone ? j + k : turn_with_lookahead(j, k, 3)) + stage);
    };
    // P(k) A(k:,k) = L(k:,k) U(k,k)
    tasks.template submit<PanelLu<T>>(name_for<T, "getrf">, in_turn(0), A.column({k, rows}, k),
                                      pivots_of_step(pivots, k), room, A.rows.start(k));

    const Sweep sweep{tasks, A, {k + 1, rows}, [&](std::int64_t i) { return A(i, k); }};
    for (std::int64_t j = k + 1; j < A.cols.count(); ++j) {
      // A(k:,j) = P(k) A(k:,j)
      interchanges.submit(in_column(j, 0), k, j);
      // U(k,j) = L(k,k)^-1 A(k,j)
      tasks.trsm(in_column(j, 0), 1, A(k, k).as(Structure::unit, true), A(k, j));
      // A(i,j) -= L(i,k) U(k,j)
      sweep.column(j, A(k, j),
                   [&](std::int64_t i) { tasks.gemm(in_column(j, 1), -1, A(i, k), A(k, j), 1, A(i, j)); });
      tasks.done_with(A(k, j));
    }
    for (std::int64_t i = k; i < rows; ++i) tasks.done_with(A(i, k));
  }

  // L(k:,j) = P(k) L(k:,j). These come last, so that they wait for no reader of L.
  for (std::int64_t j = 0; j + 1 < steps.end; ++j) {
    for (std::int64_t k = steps.first_after(j); k < steps.end; ++k)
      interchanges.submit(in_turn(after_factorisations - 1), k, j);
  }
}

template <class T>
void submit_lu_solve(BlasTasks<T>& tasks, const TiledView<T>& factors, const Pivots& pivots,
                     const TiledView<T>& B, Op op) {
  const auto solve = [&](const TiledView<T>& triangle) {
    submit_trsm(tasks, 1, triangle.with(op), B, Singular::unchecked);
  };
  if (Form{op}.is_transposed()) {
    // X = P^T L^-T U^-T B
    solve(factors.upper());
    solve(factors.lower().unit());
    submit_permutation(tasks, pivots, op, B);
  } else {
    // X = U^-1 L^-1 P B
    submit_permutation(tasks, pivots, op, B);
    solve(factors.lower().unit());
    solve(factors.upper());
  }
}

template <class T>
void lu(const TiledView<T>& A, Pivots& pivots, Step step, Site site) {
  require_pivots_of(A, pivots);
  if (!pivots.panels().rows.refines(row_cuts(A)) || !pivots.panels().cols.refines(col_cuts(A)))
    throw UsageError{"the pivots were made for a matrix with other tiles"};
  Call<T>{{}, A, site}.submit([&](BlasTasks<T>& tasks) { submit_lu(tasks, A, pivots, step); }, step);
}

template <class T>
void lu_solve(const TiledView<T>& factors, const Pivots& pivots, const TiledView<T>& B, Op op, Site site) {
  require_system(factors.size(), B.region());
  require_pivots_of(factors, pivots);
  Call<T>{{factors}, B, site}.submit(
      [&](BlasTasks<T>& tasks) { submit_lu_solve(tasks, factors, pivots, B, op); });
}

template <class T>
void lu_inverse(const TiledView<T>& factors, const Pivots& pivots, Site site) {
  require_square("the matrix", factors.size());
  require_pivots_of(factors, pivots);
  // A^-1 = U^-1 L^-1 P
  Call<T>{{}, factors, site}.submit([&](BlasTasks<T>& tasks) {
    const Workspace<T> copy{tasks, factors, row_cuts(factors), col_cuts(factors)};
    const TiledView<T> L = copy.view().lower().unit();
    submit_add(tasks, 1, factors, 0, L);
    submit_fill(tasks, 0, 0, 0, factors.lower().unit());
    submit_triangular_inverse(tasks, factors.upper());
    submit_trsm(tasks, 1, L.adjoint(), factors.adjoint(), Singular::unchecked);
    submit_permutation(tasks, pivots, Op::transpose, factors.transposed());
  });
}

template <class T>
void permute_rows(const Pivots& pivots, Op op, const TiledView<T>& B, Site site) {
  require_general("the matrix", B.region());
  require_size("the matrix", B.size(), {pivots.panels().rows.size(), B.size().cols});
  if (&B.matrix().runtime() != &pivots.storage().runtime())
    throw UsageError{"the pivots belong to another runtime"};
  Call<T>{{}, B, site}.submit([&](BlasTasks<T>& tasks) { submit_permutation(tasks, pivots, op, B); });
}

std::vector<std::int64_t> Pivots::interchanges(Site site) const {
  const Cuts& cuts = panels_->rows;
  std::vector<std::int64_t> rows(std::min(cuts.size(), panels_->cols.size()));
  const auto collect = [&](MatrixView<const std::int64_t> tile, std::int64_t /*row*/, std::int64_t col) {
    const std::int64_t k = col / pivot_columns;
    for (std::int64_t i = 0; i < cuts.length(k); ++i)
      rows[cuts.start(k) + i] = cuts.start(k) + tile(i, pivot_interchange) - 1;
  };
  storage_.runtime().together([&] { storage_.read_local(Tiles::all, collect, site); });
  storage_.runtime().all_reduce(std::span{rows});
  return rows;
}

#define ORRERY_INSTANCES(T)                                                                                  \
  template Pivots::Pivots(const TiledView<T>&, Site);                                                        \
  template Pivots::Pivots(const TiledView<T>&, const std::vector<std::int64_t>&, Site);                      \
  template void submit_lu(BlasTasks<T>&, const TiledView<T>&, const Pivots&, Step);                          \
  template void submit_lu_solve(BlasTasks<T>&, const TiledView<T>&, const Pivots&, const TiledView<T>&, Op); \
  template void lu(const TiledView<T>&, Pivots&, Step, Site);                                                \
  template void lu_solve(const TiledView<T>&, const Pivots&, const TiledView<T>&, Op, Site);                 \
  template void lu_inverse(const TiledView<T>&, const Pivots&, Site);                                        \
  template void permute_rows(const Pivots&, Op, const TiledView<T>&, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

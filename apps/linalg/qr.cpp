#include <orrery/linalg/qr.hpp>

#include "algorithms.hpp"
#include "blocks.hpp"
#include "call.hpp"
#include "kernels/instantiate.hpp"
#include "loans.hpp"
#include "qr_kernels.hpp"
#include "reduction_tree.hpp"
#include "tuning.hpp"

namespace orrery::linalg {
namespace {

/// The tasks of step k of a factorisation, whose reflectors together are Q(k).
template <class T>
class QrStep {
 public:
  QrStep(BlasTasks<T>& tasks, const Tiling<T>& A, const Reflectors<T>& reflectors, std::int64_t k)
      : tasks_{tasks},
        factors_{A},
        slots_{reflectors.storage()},
        stage_{reflectors.tree().stage(k)},
        k_{k},
        width_{A.cols.length(k)} {}

  /// A(k:,k) = Q(k) R(k,k)
  void factor(const TaskOptions& options, const Handle<Vector<T>>& room) {
    const Tiling<T>& A = factors_;
    for (const auto& [rows, number] : stage_.leaves) {
      std::vector<Piece<T>> leaf;
      leaf.reserve(rows.size());
      for (const std::int64_t i : rows) leaf.push_back(A(i, k_));
      tasks_.template submit<FactorLeaf<T>>(name_for<T, "geqrt">, options, leaf, slot(number), room);
    }
    for (const auto& [upper, lower, number] : stage_.merges) {
      tasks_.template submit<MergeTriangles<T>>(name_for<T, "tpqrt">, options, top(A, upper, k_),
                                                top(A, lower, k_), slot(number), slot(number + 1));
    }
  }

  /// B(k:,j) = op(Q(k)) B(k:,j), where op is none or the adjoint
  void apply(TaskOptions options, Op op, const Tiling<T>& B, std::int64_t j) {
    const auto reflect_leaves = [&] {
      for (const auto& [rows, number] : stage_.leaves) {
        TaskOptions there = options;
        if (factor_stays(factors_.cols, B.cols)) there.rank = factors_(rows.front(), k_).owner();
        tasks_.template submit<ReflectLeaf<T>>(name_for<T, "gemqrt">, there, op, slot(number),
                                               rest(factors_, rows, k_), top(B, rows.front(), j),
                                               rest(B, rows, j));
      }
    };
    const auto reflect_pair = [&](const ReductionTree::Merge& merge) {
      tasks_.template submit<ReflectPair<T>>(name_for<T, "tpmqrt">, options, op, slot(merge.slot),
                                             slot(merge.slot + 1), top(B, merge.lower, j),
                                             top(B, merge.upper, j));
      tasks_.done_with(B(merge.upper, j));
    };
    if (op == Op::adjoint) {
      reflect_leaves();
      std::for_each(stage_.merges.begin(), stage_.merges.end(), reflect_pair);
    } else {
      std::for_each(stage_.merges.rbegin(), stage_.merges.rend(), reflect_pair);
      reflect_leaves();
    }
  }

  /// Frees the copies of the step's reflectors.
  void finish() {
    for (std::int64_t i = k_; i < factors_.rows.count(); ++i) tasks_.done_with(factors_(i, k_));
    const std::int64_t first = stage_.leaves.front().slot;
    for (std::int64_t count = std::ssize(stage_.leaves) + 2 * std::ssize(stage_.merges); count-- > 0;)
      tasks_.done_with(slot(first + count));
  }

 private:
  Piece<T> slot(std::int64_t number) const { return corner_of(slots_, {0, number}, {width_, width_}); }
  /// The rows of a piece where a triangle lies.
  Piece<T> top(const Tiling<T>& B, std::int64_t i, std::int64_t j) const {
    return B(i, j).some_rows(0, width_);
  }
  /// All other rows of a leaf.
  std::vector<Piece<T>> rest(const Tiling<T>& B, const std::vector<std::int64_t>& rows,
                             std::int64_t j) const {
    std::vector<Piece<T>> pieces;
    if (const Piece<T> head = B(rows.front(), j); head.rows() > width_)
      pieces.push_back(head.some_rows(width_, head.rows() - width_));
    for (const std::int64_t i : std::span{rows}.subspan(1)) pieces.push_back(B(i, j));
    return pieces;
  }

  BlasTasks<T>& tasks_;
  const Tiling<T>& factors_;
  const TiledMatrix<T>& slots_;
  const ReductionTree::Stage& stage_;
  std::int64_t k_;
  std::int64_t width_;
};

template <class T>
void submit_qr(BlasTasks<T>& tasks, const TiledView<T>& matrix, const Reflectors<T>& reflectors, Step only) {
  const Tiling<T> A{matrix, reflectors.tree().panels()};
  const Range steps = steps_of(only, reflectors.steps());
  const auto room =
      tasks.runtime().template create<Vector<T>>({reflectors.tree().largest_leaf()}, {}, tasks.site());
  const bool is_alone = !only && sole_owner(matrix);
  for (std::int64_t k = steps.first; k < steps.end; ++k) {
    QrStep<T> step{tasks, A, reflectors, k};
    step.factor(in_turn(is_alone ? 2 * k : k), room);
    for (std::int64_t j = k + 1; j < A.cols.count(); ++j)
      step.apply(in_turn(is_alone ? j + k : turn_with_lookahead(j, k, 3)), Op::adjoint, A, j);
    step.finish();
  }
}

/// Whether B starts as the identity, whose columns left of a step that step leaves alone.
enum class Start : std::uint8_t { any, identity };

/// B = op(Q) B, where Q = Q(0) Q(1) ... and op is none or the adjoint
template <class T>
void submit_reflections(BlasTasks<T>& tasks, Op op, const TiledView<T>& factors,
                        const Reflectors<T>& reflectors, const TiledView<T>& matrix,
                        Start start = Start::any) {
  const Tiling<T> A{factors, reflectors.tree().panels()};
  with_rows_cut(tasks, matrix, A.rows, [&](const Tiling<T>& B) {
    for (std::int64_t turn = 0; turn < reflectors.steps(); ++turn) {
      const std::int64_t k = op == Op::adjoint ? turn : reflectors.steps() - 1 - turn;
      QrStep<T> step{tasks, A, reflectors, k};
      for (std::int64_t j = 0; j < B.cols.count(); ++j) {
        if (start == Start::any || B.cols.start(j + 1) > A.rows.start(k))
          step.apply(in_turn(after_factorisations + turn), op, B, j);
      }
      step.finish();
    }
  });
}

/// X = R^-1 X or R^-H X, unless R is rank-deficient. Row j of R^-H Z grows as the inverse of the least
/// singular value of R's first j columns, each scaled to size 1, if Z is random but for those sizes.
template <class T>
void solve_with_r(BlasTasks<T>& tasks, const TiledView<T>& triangle, Op op, const TiledView<T>& solution) {
  constexpr std::int64_t probe_count = 4;
  const Cuts cuts = triangle_cuts(triangle, solution);
  const Cuts of_probes{probe_count, probe_count, 0};
  const Workspace<T> probes{tasks, triangle.matrix(), cuts, of_probes};
  const Tiling<T> R{triangle, cuts, cuts};
  const Tiling<T> Z{probes.view(), cuts, of_probes};
  for (std::int64_t k = 0; k < cuts.count(); ++k) {
    tasks.template submit<ProbeColumns<T>>(name_for<T, "probe_rank">,
                                           in_turn(after_factorisations, R(k, k).owner()),
                                           R.column({0, k + 1}, k), cuts.start(k), Z(k, 0));
    for (std::int64_t i = 0; i < k; ++i) tasks.done_with(R(i, k));
  }
  submit_trsm(tasks, 1, triangle.adjoint(), Z.view, Singular::unchecked);
  // All checks write one piece, so the first that fails is the only one. The solve starts from that piece.
  const Piece<T> first =
      Tiling<T>{solution, cuts, col_cuts(solution)}(op == Op::none ? cuts.count() - 1 : 0, 0);
  for (std::int64_t k = 0; k < cuts.count(); ++k)
    tasks.template submit<CheckRank<T>>(name_for<T, "check_rank">, in_turn(after_factorisations), Z(k, 0),
                                        cuts.start(k), first);
  submit_trsm(tasks, 1, triangle.with(op), solution, Singular::unchecked);
}

template <class T>
TiledView<T> tall_form(const TiledView<T>& A) {
  return A.size().rows >= A.size().cols ? A : A.adjoint();
}

template <class T>
void submit_qr_solve(BlasTasks<T>& tasks, const TiledView<T>& A, const Reflectors<T>& reflectors,
                     const TiledView<T>& B, const TiledView<T>& X) {
  const TiledView<T> factors = tall_form(A);
  const auto [m, n] = factors.size();
  const std::int64_t sides = B.size().cols;
  const TiledView<T> R = factors.block(0, 0, n, n).upper();
  if (A.size().rows == m) {
    // X = R^-1 (Q^H B)(:n)
    const Workspace<T> copy{tasks, B, reflectors.tree().panels().rows, col_cuts(B)};
    submit_add(tasks, 1, B, 0, copy.view());
    submit_reflections(tasks, Op::adjoint, factors, reflectors, copy.view());
    submit_add(tasks, 1, copy.view().block(0, 0, n, sides), 0, X);
    solve_with_r(tasks, R, Op::none, X);
  } else {
    // X = Q [R^-H B; 0], since A = R^H Q^H
    submit_fill(tasks, 0, 0, 0, X);
    submit_add(tasks, 1, B, 0, X.block(0, 0, n, sides));
    solve_with_r(tasks, R, Op::adjoint, X.block(0, 0, n, sides));
    submit_reflections(tasks, Op::none, factors, reflectors, X);
  }
}

template <class T>
void require_reflectors_of(const TiledView<T>& A, const Reflectors<T>& reflectors) {
  const auto& [rows, cols, op] = reflectors.tree().panels();
  require_general("the matrix", A.region());
  if (panels_of(A).op != op) {
    throw UsageError{
        "the reflectors are those of another transpose or adjoint of this matrix: pass the view that was "
        "factored, and to solve with a wide A, factor A.adjoint()"};
  }
  require_size("the matrix of these reflectors", A.size(), {rows.size(), cols.size()});
  if (!rows.refines(row_cuts(A)) || !cols.refines(col_cuts(A)) ||
      &A.matrix().runtime() != &reflectors.storage().runtime())
    throw UsageError{"the reflectors were made for a matrix with other tiles, or of another runtime"};
}

template <class T>
Call<T> least_squares_call(const TiledView<T>& A, const TiledView<T>& B, const TiledView<T>& X, Site site) {
  require_general("the matrix", A.region());
  require_general("the solution", X.region());
  require_size("the right-hand sides", B.size(), {A.size().rows, B.size().cols});
  require_size("the solution", X.size(), {A.size().cols, B.size().cols});
  return {{A, B}, X, site};
}

template <class T>
std::shared_ptr<const ReductionTree> tree_for(const TiledView<T>& matrix, TreeShape shape) {
  if (shape.leaf < 0 || shape.period < 0)
    throw UsageError{"the shape of a tree cannot have a negative number"};
  const Tiling<T> A{matrix, panels_of(matrix)};
  if (shape.leaf == 0) shape.leaf = choose_leaf(matrix.matrix().runtime(), A.rows.tile(), tile_bytes(matrix));
  return std::make_shared<ReductionTree>(panels_of(matrix), shape, [&](std::int64_t i, std::int64_t k) {
    return borrower_of(matrix.matrix(), A(i, k).owner());
  });
}

}  // namespace

template <class T>
Reflectors<T>::Reflectors(const TiledView<T>& A, TreeShape shape, Site site)
    : tree_{tree_for(A, shape)},
      storage_{A.matrix().runtime(),
               {tree_->widest_panel(), tree_->widest_panel() * std::ssize(tree_->slot_owners())},
               {tree_->widest_panel(), tree_->widest_panel()},
               Distribution::custom({tree_->slot_owners()}),
               {},
               site} {}

template <class T>
std::int64_t Reflectors<T>::steps() const {
  return tree_->panels().count();
}

template <class T>
TreeShape Reflectors<T>::shape() const {
  return tree_->shape();
}

template <class T>
void qr(const TiledView<T>& A, Reflectors<T>& reflectors, Step step, Site site) {
  require_reflectors_of(A, reflectors);
  Call<T>{{}, A, site}.submit([&](BlasTasks<T>& tasks) { submit_qr(tasks, A, reflectors, step); }, step);
}

template <class T>
void apply_q(Side side, Op op, const TiledView<T>& factors, const Reflectors<T>& reflectors,
             const TiledView<T>& B, Site site) {
  require_reflectors_of(factors, reflectors);
  require_general("B", B.region());
  const std::int64_t m = factors.size().rows;
  require_size("B", B.size(), side == Side::left ? Size{m, B.size().cols} : Size{B.size().rows, m});
  // B op(Q) is (op(Q)^H B^H)^H, and conj(Q) B is conj(Q conj(B)).
  Op of_b = side == Side::left ? Op::none : Op::adjoint;
  if (op == Op::transpose || op == Op::conjugate) of_b = of_b * Op::conjugate;
  Call<T>{{factors}, B, site}.submit(
      [&](BlasTasks<T>& tasks) { submit_reflections(tasks, op * of_b, factors, reflectors, B.with(of_b)); });
}

template <class T>
void form_q(const TiledView<T>& factors, const Reflectors<T>& reflectors, const TiledView<T>& Q, Site site) {
  require_reflectors_of(factors, reflectors);
  require_general("Q", Q.region());
  require_size("Q", Q.size(), {factors.size().rows, std::min(factors.size().rows, Q.size().cols)});
  Call<T>{{factors}, Q, site}.submit([&](BlasTasks<T>& tasks) {
    submit_fill(tasks, 0, 1, 0, Q);
    submit_reflections(tasks, Op::none, factors, reflectors, Q, Start::identity);
  });
}

template <class T>
void qr_solve(const TiledView<T>& factors, const Reflectors<T>& reflectors, const TiledView<T>& B,
              const TiledView<T>& X, Site site) {
  require_reflectors_of(tall_form(factors), reflectors);
  least_squares_call(factors, B, X, site).submit([&](BlasTasks<T>& tasks) {
    submit_qr_solve(tasks, factors, reflectors, B, X);
  });
}

template <class T>
void least_squares(const TiledView<T>& A, const TiledView<T>& B, const TiledView<T>& X, Site site) {
  const Call<T> call = least_squares_call(A, B, X, site);
  const Call<T> also_writes_a{{B}, A, site};
  const Reflectors<T> reflectors{tall_form(A), {}, site};
  call.submit([&](BlasTasks<T>& tasks) {
    submit_qr(tasks, tall_form(A), reflectors, {});
    submit_qr_solve(tasks, A, reflectors, B, X);
  });
}

#define ORRERY_INSTANCES(T)                                                                              \
  template class Reflectors<T>;                                                                          \
  template void qr(const TiledView<T>&, Reflectors<T>&, Step, Site);                                     \
  template void apply_q(Side, Op, const TiledView<T>&, const Reflectors<T>&, const TiledView<T>&, Site); \
  template void form_q(const TiledView<T>&, const Reflectors<T>&, const TiledView<T>&, Site);            \
  template void qr_solve(const TiledView<T>&, const Reflectors<T>&, const TiledView<T>&,                 \
                         const TiledView<T>&, Site);                                                     \
  template void least_squares(const TiledView<T>&, const TiledView<T>&, const TiledView<T>&, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

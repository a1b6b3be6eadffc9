// The matrix product, which is also the Hermitian product and the updates of rank k and 2k.

#include <fmt/format.h>

#include <set>

#include "algorithms.hpp"
#include "blocks.hpp"
#include "call.hpp"
#include "kernels/instantiate.hpp"
#include "loans.hpp"
#include "sweep.hpp"

namespace orrery::linalg {
namespace {

/// C = alpha A B + beta C, in pieces.
template <class T>
struct TiledProduct {
  static TiledProduct of(T alpha, const TiledView<T>& A, const TiledView<T>& B, T beta,
                         const TiledView<T>& C) {
    Cuts m = row_cuts(A).merge(row_cuts(C));
    Cuts n = col_cuts(B).merge(col_cuts(C));
    Cuts k = col_cuts(A).merge(row_cuts(B));
    // A cut that one triangle needs may pass through the two others.
    for (int pass = 0; pass < 2; ++pass) {
      if (!A.region().form.is_general()) align(m, k);
      if (!B.region().form.is_general()) align(k, n);
      if (!C.region().form.is_general()) align(m, n);
    }
    const Region adjoint = A.adjoint().region();
    const Region& b = B.region();
    const bool is_rank_update = C.region().form.structure == Structure::hermitian &&
                                &A.matrix() == &B.matrix() && adjoint.form.is_general() &&
                                b.form.is_general() && adjoint.form.op == b.form.op && adjoint.row == b.row &&
                                adjoint.col == b.col && std::imag(alpha) == 0 && std::imag(beta) == 0;
    return {alpha, {A, m, k}, {B, k, n}, beta, {C, m, n}, is_rank_update};
  }

  bool has_term(std::int64_t i, std::int64_t j, std::int64_t k) const {
    return C.stores(i, j) && !A.is_zero(i, k) && !B.is_zero(k, j);
  }
  /// C(i,j) = alpha A(i,k) B(k,j) + (beta or 1) C(i,j)
  void update(BlasTasks<T>& tasks, const TaskOptions& options, std::int64_t i, std::int64_t j,
              std::int64_t k) const {
    if (!has_term(i, j, k)) return;
    const T factor = k == 0 ? beta : T{1};
    if (is_rank_update && i == j)
      return tasks.herk(options, std::real(alpha), A(i, k), std::real(factor), C(i, j));
    tasks.gemm(options, alpha, A(i, k), B(k, j), factor, C(i, j));
  }

  T alpha;
  Tiling<T> A;
  Tiling<T> B;
  T beta;
  Tiling<T> C;
  bool is_rank_update;
};

/// On one rank, each block of C is finished in turn, so that it can leave a GPU while the next is computed. A
/// few tiles a side keep it busy while the factors arrive.
template <class T>
void multiply_by_blocks(BlasTasks<T>& tasks, const TiledProduct<T>& p, Range steps,
                        const TaskOptions& options) {
  constexpr double usual_side = 4;
  const std::size_t bytes = std::max({tile_bytes(p.A.view), tile_bytes(p.B.view), tile_bytes(p.C.view)});
  const double side = std::min(block_side(room_in_tiles(tasks.runtime().machine(), bytes)), usual_side);
  const Size pieces{p.C.rows.count(), p.C.cols.count()};
  for (const Block& block : blocks_of(pieces, Tiles::all, static_cast<std::int64_t>(side))) {
    for (std::int64_t k = steps.first; k < steps.end; ++k) {
      for (std::int64_t j = block.cols.first; j < block.cols.end; ++j) {
        for (std::int64_t i = block.rows.first; i < block.rows.end; ++i) p.update(tasks, options, i, j, k);
      }
    }
  }
}

/// Across ranks the sum goes a panel at a time, so that a rank holds few of the others' tiles.
template <class T>
void multiply_by_panels(BlasTasks<T>& tasks, const TiledProduct<T>& p, Range steps,
                        const TaskOptions& options) {
  const Range rows{0, p.C.rows.count()};
  for (std::int64_t k = steps.first; k < steps.end; ++k) {
    const Sweep sweep{tasks, p.C, rows, [&](std::int64_t i) { return p.A(i, k); }};
    for (std::int64_t j = 0; j < p.C.cols.count(); ++j)
      sweep.column(j, p.B(k, j), [&](std::int64_t i) { p.update(tasks, options, i, j, k); });
    for (std::int64_t i = 0; i < rows.end; ++i) tasks.done_with(p.A(i, k));
    for (std::int64_t j = 0; j < p.C.cols.count(); ++j) tasks.done_with(p.B(k, j));
  }
}

/// For a small C. Each product runs where its piece of the larger factor is, and goes to one of that rank's
/// `lanes` partial sums, so that several workers can share a piece of C.
template <class T>
void multiply_into_partial_sums(BlasTasks<T>& tasks, const TiledProduct<T>& p, bool a_stays,
                                std::int64_t lanes) {
  const int ranks = tasks.runtime().ranks();
  const auto& [alpha, A, B, beta, C, is_rank_update] = p;
  const Size most{C.rows.longest(), C.cols.longest()};
  const Size slots{ranks * lanes, C.rows.count() * C.cols.count()};
  const TiledMatrix<T> sums{
      tasks.runtime(), {slots.rows * most.rows, slots.cols * most.cols}, most, {ranks, 1}, {}, tasks.site()};
  // A line is a column of C if A stays, and otherwise a row. It needs one line of the factor that moves.
  const std::int64_t lines = a_stays ? C.cols.count() : C.rows.count();
  const std::int64_t length = slots.cols / lines;
  for (std::int64_t line = 0; line < lines; ++line) {
    const auto place = [&](std::int64_t at) { return a_stays ? std::pair{at, line} : std::pair{line, at}; };
    const auto sum = [&](std::int64_t slot, std::int64_t i, std::int64_t j) {
      return corner_of(sums, {slot, i + j * C.rows.count()}, {C.rows.length(i), C.cols.length(j)});
    };
    std::vector<std::set<std::int64_t>> used(length);
    std::vector<std::map<int, std::int64_t>> terms_of_rank(length);
    // W(rank) += A(i,k) B(k,j)
    for (std::int64_t k = 0; k < A.cols.count(); ++k) {
      for (std::int64_t at = 0; at < length; ++at) {
        const auto [i, j] = place(at);
        if (!p.has_term(i, j, k)) continue;
        const int rank = (a_stays ? A(i, k) : B(k, j)).owner();
        const std::int64_t slot = rank + terms_of_rank[at][rank]++ % lanes * ranks;
        tasks.gemm({}, 1, A(i, k), B(k, j), used[at].insert(slot).second ? 0 : 1, sum(slot, i, j));
      }
      tasks.done_with(a_stays ? B(k, line) : A(line, k));
    }
    // C(i,j) = alpha (the sum of all W) + beta C(i,j)
    for (std::int64_t at = 0; at < length; ++at) {
      const auto [i, j] = place(at);
      for (const std::int64_t slot : used[at]) {
        tasks.add({}, alpha, sum(slot, i, j), slot == *used[at].begin() ? beta : T{1}, C(i, j));
        tasks.discard(sum(slot, i, j));
      }
    }
  }
}

template <class T>
void require_product(const TiledView<T>& A, const TiledView<T>& B, const TiledView<T>& C) {
  if (A.size().cols != B.size().rows || C.size() != Size{A.size().rows, B.size().cols}) {
    throw UsageError{fmt::format("the sizes do not match: {} times {} into {}", to_text(A.size()),
                                 to_text(B.size()), to_text(C.size()))};
  }
}

}  // namespace

template <class T>
void submit_gemm(BlasTasks<T>& tasks, Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B,
                 Factor<T> beta, const TiledView<T>& C, Step only) {
  TiledProduct<T> p = TiledProduct<T>::of(alpha, A, B, beta, C);
  const Range steps = steps_of(only, p.A.cols.count());
  // Some pieces then have no first term to apply beta.
  if (alpha == T{0} || A.region().form.is_triangular() || B.region().form.is_triangular()) {
    if (steps.first == 0) submit_fill(tasks, 0, 0, std::exchange(p.beta, 1), C);
    if (alpha == T{0}) return;
  }

  const auto owner = sole_owner(C);
  const bool is_alone = owner && owner == sole_owner(A) && owner == sole_owner(B);
  constexpr std::int64_t enough_chains = 64;
  constexpr std::int64_t least_terms = 4;
  const auto [m, n] = C.size();
  const std::int64_t chains = p.C.rows.count() * p.C.cols.count();
  const std::int64_t ranks = is_alone ? 1 : tasks.runtime().ranks();
  const std::int64_t lanes = std::min(enough_chains / chains, p.A.cols.count() / least_terms / ranks);
  const bool is_small = least_terms * std::min(m, n) <= A.size().cols;
  if (!only && is_small && (!is_alone || lanes > 1))
    return multiply_into_partial_sums(tasks, p, m >= n, std::max<std::int64_t>(lanes, 1));
  if (!is_alone) return multiply_by_panels(tasks, p, steps, in_turn(only.value_or(0)));
  if (owner == tasks.runtime().rank() || !C.matrix().tiles_here(Tiles::all).empty())
    multiply_by_blocks(tasks, p, steps, in_turn(only.value_or(0)));
}

template <class T>
void gemm(Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B, Factor<T> beta,
          const TiledView<T>& C, Step step, Site site) {
  require_product(A, B, C);
  Call<T>{{A, B}, C, site}.submit(
      [&](BlasTasks<T>& tasks) { submit_gemm(tasks, alpha, A, B, beta, C, step); }, step);
}

template <class T>
void her2k(Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B, RealOf<T> beta,
           const TiledView<T>& C, Site site) {
  const TiledView<T> triangle = C.hermitian();
  require_product(A, B.adjoint(), triangle);
  Call<T>{{A, B}, triangle, site}.submit([&](BlasTasks<T>& tasks) {
    submit_gemm(tasks, alpha, A, B.adjoint(), beta, triangle);
    submit_gemm(tasks, conjugate_of(alpha), B, A.adjoint(), 1, triangle);
  });
}

#define ORRERY_INSTANCES(T)                                                                            \
  template void submit_gemm(BlasTasks<T>&, T, const TiledView<T>&, const TiledView<T>&, T,             \
                            const TiledView<T>&, Step);                                                \
  template void gemm(T, const TiledView<T>&, const TiledView<T>&, T, const TiledView<T>&, Step, Site); \
  template void her2k(T, const TiledView<T>&, const TiledView<T>&, RealOf<T>, const TiledView<T>&, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

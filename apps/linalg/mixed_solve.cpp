#include <algorithm>

#include <orrery/linalg.hpp>

#include "algorithms.hpp"
#include "blocks.hpp"
#include "call.hpp"
#include "conversion.hpp"
#include "loans.hpp"
#include "refinement.hpp"

namespace orrery::linalg {
namespace {

constexpr int most_iterations = 30;
/// Each iteration costs two solves' worth of work, and keeps all columns in one tile.
constexpr std::int64_t most_refined_columns = 512;

// In this file a Hermitian view is solved by Cholesky, and a general one by LU.

/// A core would be as quick to convert a tile that has yet to be uploaded, but the refinement then needs that
/// tile on the device all the same.
template <class T>
bool demotes_on_cuda(const TiledView<T>& A) {
  const std::size_t needed = 2 * tile_bytes(A) + 2 * A.size().rows * sizeof(double);
  return has_own_cuda_kernels &&
         std::ranges::any_of(A.matrix().runtime().machine().workers, [&](const Worker& worker) {
           return worker.kind == DeviceKind::cuda && worker.memory >= needed;
         });
}

/// Collective.
template <class T>
bool can_demote(const TiledView<T>& A) {
  Runtime& runtime = A.matrix().runtime();
  const auto runs_cpu_kernels = [](const Worker& worker) {
    return worker.kind == DeviceKind::cpu || worker.kind == DeviceKind::simulated;
  };
  int unable = demotes_on_cuda(A) || std::ranges::any_of(runtime.machine().workers, runs_cpu_kernels) ? 0 : 1;
  runtime.all_reduce(std::span{&unable, 1});
  return unable == 0;
}

/// low = the equilibrated matrix, in the order in which the factorisation needs the tiles.
template <class T, class Low>
void submit_demotion(const TiledView<T>& matrix, const Equilibration& scale, const TiledView<Low>& low,
                     Site site) {
  Runtime& runtime = matrix.matrix().runtime();
  const std::int64_t n = matrix.size().rows;
  const auto factors = runtime.create<Vector<double>>({2 * n}, {}, site);
  std::ranges::copy(scale.cols, std::ranges::copy(scale.rows, runtime.overwrite(factors, site)->begin()).out);
  TileTasks tasks{runtime, site};
  const Cuts cuts = triangle_cuts(matrix, matrix).merge(row_cuts(low));
  const Tiling<T> A{matrix, cuts, cuts};
  const Tiling<Low> to{low, cuts, cuts};
  const bool on_cuda = demotes_on_cuda(matrix);
  const auto demote = [&](std::int64_t i, std::int64_t j, std::int64_t turn) {
    submit_conversion(tasks, in_turn(turn), A(i, j), {{factors}, cuts.start(i), n + cuts.start(j), on_cuda},
                      to(i, j));
  };
  if (low.region().form.is_general()) {
    for (std::int64_t j = 0; j < cuts.count(); ++j) {
      for (std::int64_t i = 0; i < cuts.count(); ++i) demote(i, j, 2 * j);
    }
  } else {
    for (const auto [i, j] : lower_tiles_from_corner(cuts.count())) demote(i, j, i + j);
  }
}

/// R -= A X. The tasks go to A's tiles.
template <class T>
void submit_residual(const TiledView<T>& matrix, const TiledView<T>& solution, const TiledView<T>& residual,
                     Site site) {
  Runtime& runtime = matrix.matrix().runtime();
  BlasTasks<T> tasks{runtime, site, Flavour::thin};
  const Cuts cuts = triangle_cuts(matrix, solution);
  const Tiling<T> A{matrix, cuts, cuts};
  const Tiling<T> X{solution, cuts, col_cuts(solution)};
  const Tiling<T> R{residual, cuts, col_cuts(residual)};
  // A core has the tile too, but would hold up the whole row of the result.
  const std::optional<int> gpu = demotes_on_cuda(matrix) ? only_cuda_worker(runtime.machine()) : std::nullopt;
  const auto subtract = [&](std::int64_t i, std::int64_t j) {
    tasks.gemm({.rank = A(i, j).owner(), .worker = gpu}, -1, A(i, j), X(j, 0), 1, R(i, 0));
  };
  // A diagonal at a time, so that consecutive tasks write different tiles.
  for (std::int64_t below = 0; below < cuts.count(); ++below) {
    for (std::int64_t j = 0, i = below; i < cuts.count(); ++i, ++j) {
      subtract(i, j);
      if (i != j) subtract(j, i);
    }
  }
}

/// Returns whether B has been overwritten with the solution. It leaves the tasks that have failed to be
/// reported.
template <class T>
bool refine(const TiledView<T>& A, const Equilibration& scale, const TiledView<T>& B, int& iterations,
            Site site) {
  using Low = typename Refinement<T>::Low;
  using Verdict = typename Refinement<T>::Verdict;
  Runtime& runtime = A.matrix().runtime();
  const Distribution distribution =
      with_owners(A.matrix().distribution(), [&](int rank) { return borrower_of(A.matrix(), rank); });
  const std::int64_t tile = row_cuts(A).tile();
  auto verdict = Verdict::goes_on;
  Loans{runtime, site}.to_drivers(A).to_drivers(B).during([&] {
    // It is dropped before any wait, which would copy it from the GPU.
    const TiledMatrix<Low> low{runtime, A.size(), {tile, tile}, distribution, {}, site};
    const auto pivots =
        A.region().form.is_general() ? std::optional<Pivots>{std::in_place, low, site} : std::nullopt;
    submit_demotion<T, Low>(A, scale, pivots ? TiledView<Low>{low} : low.lower(), site);
    {
      BlasTasks<Low> tasks{runtime, site, Flavour::tensor};
      pivots ? submit_lu(tasks, low, *pivots) : submit_cholesky(tasks, low);
    }
    Refinement<T> vectors{B, tile, distribution, scale, site};
    for (; verdict == Verdict::goes_on && iterations < most_iterations; ++iterations) {
      vectors.scale_residual();
      {
        BlasTasks<Low> tasks{runtime, site, Flavour::thin};
        pivots ? submit_lu_solve(tasks, low, *pivots, vectors.correction, Op::none)
               : submit_cholesky_solve(tasks, low, vectors.correction);
      }
      vectors.correct();
      submit_residual(A, vectors.solution, vectors.residual, site);
      verdict = vectors.judge();
    }
    if (verdict == Verdict::converged) vectors.deliver();
  });
  return verdict == Verdict::converged;
}

/// Returns why B has not been overwritten with the solution, or nothing.
template <class T>
std::string try_refinement(const TiledView<T>& A, const TiledView<T>& B, int& iterations, Site site) {
  const bool is_general = A.region().form.is_general();
  if (B.size().cols > most_refined_columns)
    return "there are too many right-hand sides for refinement to pay";
  if (!can_demote(A)) return "some rank has no worker that can convert the matrix";
  bool has_converged = false;
  try {
    const Equilibration scale = equilibrate(A, site);
    if (std::ranges::count(scale.rows, 0) + std::ranges::count(scale.cols, 0) != 0)
      return is_general ? "a row or column is zero or not finite" : "the diagonal is not positive";
    has_converged = refine(A, scale, B, iterations, site);
    A.matrix().runtime().wait();
  } catch (const TaskError& error) {
    if (failed_minor(error)) return "the matrix is not positive definite in the lower precision";
    if (failed_pivot(error)) return "the matrix is singular in the lower precision";
    if (has_converged) throw;  // Otherwise the solve in double precision will report it.
  }
  return has_converged ? "" : "the refinement does not converge";
}

template <class T>
MixedSolution solve_mixed(const TiledView<T>& A, const TiledView<T>& B, Site site,
                          const auto& solve_in_double) {
  require_system(A.size(), B.region());
  const Call<T> checked{{A}, B, site};
  A.matrix().runtime().wait();
  MixedSolution outcome;
  outcome.fallback = try_refinement(A, B, outcome.iterations, site);
  if (outcome.fallback.empty()) return outcome;
  solve_in_double();
  A.matrix().runtime().wait();
  return outcome;
}

}  // namespace

template <DoublePrecision T>
MixedSolution mixed_solve(const TiledView<T>& A, const TiledView<T>& B, Site site) {
  return solve_mixed(lower_factor(A).hermitian(), B, site, [&] {
    cholesky(A, {}, site);
    cholesky_solve(A, B, {}, site);
  });
}

template <DoublePrecision T>
MixedSolution mixed_lu_solve(const TiledView<T>& A, const TiledView<T>& B, Pivots& pivots, Site site) {
  require_general("the matrix", A.region());
  return solve_mixed(A, B, site, [&] {
    lu(A, pivots, {}, site);
    lu_solve(A, pivots, B, Op::none, site);
  });
}

#define ORRERY_INSTANCES(T)                                                           \
  template MixedSolution mixed_solve(const TiledView<T>&, const TiledView<T>&, Site); \
  template MixedSolution mixed_lu_solve(const TiledView<T>&, const TiledView<T>&, Pivots&, Site);
ORRERY_INSTANCES(double)
ORRERY_INSTANCES(std::complex<double>)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

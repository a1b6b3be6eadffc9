#include <algorithm>
#include <cmath>

#include <orrery/linalg.hpp>

#include "algorithms.hpp"
#include "blocks.hpp"
#include "codelets.hpp"
#include "loans.hpp"
#include "refinement.hpp"

namespace orrery::linalg {
namespace {

constexpr int most_iterations = 30;
/// Each iteration costs two solves' worth of work, and keeps all columns in one tile.
constexpr std::int64_t most_refined_columns = 512;

using Doubles = Matrix<double>;

/// `on_cuda` is the choice of the rank that runs it. A core would be as quick to convert a tile that has yet
/// to be uploaded, but the refinement then needs that tile on the device all the same.
constexpr Codelet<In<Doubles>, In<Vector<double>>, std::int64_t, std::int64_t, bool, Out<Matrix<float>>>
    demote{.name = "demote",
           .cpu = [](auto a, auto scale, auto row, auto col, bool /*on_cuda*/,
                     auto low) { demote_on_cpu({a, scale.data + row, scale.data + col, row == col, low}); },
           .cuda =
               [](CudaContext& context, auto a, auto scale, auto row, auto col, bool /*on_cuda*/, auto low) {
                 demote_on_cuda(context, {a, scale.data + row, scale.data + col, row == col, low});
               },
           .can_run = [](const Worker& worker, int /*variant*/, auto /*a*/, auto /*scale*/, auto /*row*/,
                         auto /*col*/, bool on_cuda,
                         auto /*low*/) { return (worker.kind == DeviceKind::cuda) == on_cuda; }};

constexpr Codelet<In<Doubles>, In<Doubles>, InOut<Doubles>> subtract_symmetric{
    .name = "dsymm_thin",
    .cpu = subtract_symmetric_on_cpu,
    .cuda = subtract_symmetric_on_cuda,
    .flops = [](auto a, auto /*b*/, auto c) { return 2.0 * c.rows * c.cols * a.cols; }};

bool demotes_on_cuda([[maybe_unused]] const TiledMatrix<double>& A) {
#ifdef ORRERY_LINALG_NVCC
  const std::size_t needed = 2 * tile_bytes(A) + A.size().rows * sizeof(double);
  return std::ranges::any_of(A.runtime().machine().workers, [&](const Worker& worker) {
    return worker.kind == DeviceKind::cuda && worker.memory >= needed;
  });
#else
  return false;
#endif
}

/// Collective.
bool can_demote(const TiledMatrix<double>& A) {
  const auto runs_cpu_kernels = [](const Worker& worker) {
    return worker.kind == DeviceKind::cpu || worker.kind == DeviceKind::simulated;
  };
  int unable =
      demotes_on_cuda(A) || std::ranges::any_of(A.runtime().machine().workers, runs_cpu_kernels) ? 0 : 1;
  A.runtime().all_reduce(std::span{&unable, 1});
  return unable == 0;
}

/// Collective. Powers of two, which round nothing, and which bring the diagonal to between 1/2 and 4. Empty
/// unless the diagonal is positive.
std::vector<double> diagonal_scale(const TiledMatrix<double>& A, Runtime::Site site) {
  Runtime& runtime = A.runtime();
  std::vector<double> scale(A.size().rows);
  try {
    for (std::int64_t k = 0; k < A.tiles().rows; ++k) {
      if (A.owner({k, k}) != runtime.rank()) continue;
      const auto tile = runtime.read(A(k, k), site);
      for (std::int64_t i = 0; i < tile->rows; ++i) {
        if (const double entry = (*tile)(i, i); entry > 0 && std::isfinite(entry))
          scale[k * A.tile_size().rows + i] = std::ldexp(1.0, -std::ilogb(entry) / 2);
      }
    }
  } catch (const TaskError&) {
    scale.assign(scale.size(), 0);  // The solve in double precision will report it on all ranks.
  }
  runtime.all_reduce(std::span{scale});
  return std::ranges::count(scale, 0) == 0 ? scale : std::vector<double>{};
}

/// low = S A S, in the order in which the factorisation needs the tiles.
void submit_demotion(const TiledMatrix<double>& A, const std::vector<double>& scale, TiledMatrix<float>& low,
                     Runtime::Site site) {
  Runtime& runtime = A.runtime();
  const auto factors = runtime.create<Vector<double>>({std::ssize(scale)}, {}, site);
  std::ranges::copy(scale, runtime.overwrite(factors, site)->begin());
  TileTasks tasks{runtime, site};
  const bool on_cuda = demotes_on_cuda(A);
  const std::int64_t side = A.tile_size().rows;
  for (const auto [i, j] : lower_tiles_from_corner(A.tiles().rows))
    tasks.submit({.priority = -static_cast<int>(i + j)}, demote, at(A, i, j), factors, i * side, j * side,
                 on_cuda, at(low, i, j));
}

/// R -= A X, where A's lower triangle stands for a symmetric matrix. The tasks go to A's tiles.
void submit_residual(const TiledMatrix<double>& A, const TiledMatrix<double>& X, TiledMatrix<double>& R,
                     Runtime::Site site) {
  TileTasks tasks{A.runtime(), site};
  const auto subtract = ThinCodelets<double>::gemm<InOut>;
  // A core has the tile too, but would hold up the whole row of the result.
  const std::optional<int> gpu = demotes_on_cuda(A) ? only_cuda_worker(A.runtime().machine()) : std::nullopt;
  // A diagonal at a time, so that consecutive tasks write different tiles.
  for (std::int64_t below = 0; below < A.tiles().rows; ++below) {
    for (std::int64_t j = 0, i = below; i < A.tiles().rows; ++i, ++j) {
      const TaskOptions there{.rank = A.owner({i, j}), .worker = gpu};
      if (i == j) tasks.submit(there, subtract_symmetric, at(A, i, i), at(X, i, 0), at(R, i, 0));
      if (i == j) continue;
      tasks.submit(there, subtract, -1.0, at(A, i, j), Op::none, at(X, j, 0), Op::none, 1.0, at(R, i, 0));
      tasks.submit(there, subtract, -1.0, at(A, i, j), Op::transpose, at(X, i, 0), Op::none, 1.0,
                   at(R, j, 0));
    }
  }
}

/// Returns whether B has been overwritten with the solution. It leaves the tasks that have failed to be
/// reported.
bool refine(const TiledMatrix<double>& A, const std::vector<double>& scale, TiledMatrix<double>& B,
            int& iterations, Runtime::Site site) {
  Runtime& runtime = A.runtime();
  const Distribution distribution = with_owners(A.distribution(), [&](int rank) {
    return goes_to_drivers(A) ? runtime.machine().gpu_drivers[rank] : rank;
  });
  Loans loans{runtime, site};
  loans.to_drivers(A, Tiles::lower);
  for (std::int64_t j = 0; j < B.tiles().cols; ++j) {
    for (std::int64_t i = 0; i < B.tiles().rows; ++i) loans.add(B(i, j), distribution.owner({i, 0}));
  }
  auto verdict = Refinement::Verdict::goes_on;
  loans.during([&] {
    // It is dropped before any wait, which would copy it from the GPU.
    TiledMatrix<float> low{runtime, A.size(), A.tile_size(), distribution, {}, site};
    submit_demotion(A, scale, low, site);
    submit_cholesky<float, Codelets<TensorFloat>>(low, {}, site);
    Refinement vectors{B, distribution, scale, site};
    for (; verdict == Refinement::Verdict::goes_on && iterations < most_iterations; ++iterations) {
      vectors.scale_residual();
      submit_solve<float, ThinCodelets<float>>(low, vectors.correction, {}, site);
      vectors.correct();
      submit_residual(A, vectors.solution, vectors.residual, site);
      verdict = vectors.judge();
    }
    if (verdict == Refinement::Verdict::converged) vectors.deliver();
  });
  return verdict == Refinement::Verdict::converged;
}

/// Returns why B has not been overwritten with the solution, or nothing.
std::string try_refinement(const TiledMatrix<double>& A, TiledMatrix<double>& B, int& iterations,
                           Runtime::Site site) {
  if (B.size().cols > most_refined_columns)
    return "there are too many right-hand sides for refinement to pay";
  if (!can_demote(A)) return "some rank has no worker that can convert the matrix";
  const std::vector<double> scale = diagonal_scale(A, site);
  if (scale.empty()) return "the diagonal is not positive";
  const bool has_converged = refine(A, scale, B, iterations, site);
  try {
    A.runtime().wait();
  } catch (const TaskError& error) {
    if (failed_minor(error)) return "the matrix is not positive definite in the lower precision";
    if (has_converged) throw;
  }
  return has_converged ? "" : "the refinement does not converge";
}

}  // namespace

MixedSolution mixed_solve(TiledMatrix<double>& A, TiledMatrix<double>& B, Runtime::Site site) {
  require_solvable(A, B);
  A.runtime().wait();
  MixedSolution outcome;
  outcome.fallback = try_refinement(A, B, outcome.iterations, site);
  if (outcome.fallback.empty()) return outcome;
  cholesky(A, {}, site);
  cholesky_solve(A, B, {}, site);
  A.runtime().wait();
  return outcome;
}

}  // namespace orrery::linalg

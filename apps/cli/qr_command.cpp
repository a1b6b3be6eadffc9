#include <orrery/residuals.hpp>

#include "commands.hpp"
#include "system.hpp"

namespace orrery::cli {
namespace {

/// The reflectors in a checkpoint mean something only with their tree, so that must not depend on the ranks.
linalg::TreeShape tree_shape(const Job& job, const Distribution& distribution, bool is_transposed) {
  if (!job.options().checkpoint) return {};
  if (const std::vector<std::int64_t> saved = job.saved_choices(); saved.size() == 2)
    return {saved[0], saved[1]};
  const BlockCyclic grid = distribution.grid().value_or(BlockCyclic{});
  return {.period = is_transposed ? grid.q : grid.p};
}

template <class T>
void run_qr_in(Job& job, const SystemSources& sources) {
  System<T> system{job, sources, Tiles::all};
  TiledMatrix<T>& A = system.a();
  TiledMatrix<T>* const B = system.b();
  const bool is_transposed = B != nullptr && A.size().rows < A.size().cols;
  const TiledView<T> factors = A.with(is_transposed ? linalg::Op::adjoint : linalg::Op::none);
  const std::int64_t shorter = std::min(A.size().rows, A.size().cols);
  job.warm_up<T>(linalg::Algorithm::qr, shorter);
  const linalg::QrCheck<T> check{A, B};
  linalg::Reflectors<T> reflectors{factors, tree_shape(job, A.distribution(), is_transposed), no_site};
  TiledMatrix<T> X = job.make_matrix<T>({A.size().cols, std::max<std::int64_t>(sources.sides(), 1)});

  const auto m = static_cast<double>(std::max(A.size().rows, A.size().cols));
  const auto n = static_cast<double>(shorter);
  const double flops = 2 * n * n * (m - n / 3) + n * (4 * m - n) * static_cast<double>(sources.sides());
  const auto solve = [&] { linalg::qr_solve(A, reflectors, *B, X, no_site); };
  if (job.options().checkpoint) {
    Stepwise work = system.in_steps(reflectors.steps() + (B != nullptr ? 1 : 0), [&](std::int64_t step) {
      step < reflectors.steps() ? linalg::qr(factors, reflectors, step, no_site) : solve();
    });
    add_blank_output(work, "reflectors", reflectors.storage());
    add_blank_output(work, "X", X);
    work.choices = {reflectors.shape().leaf, reflectors.shape().period};
    job.measure_in_steps(flops, work);
  } else {
    const auto submit = [&] {
      linalg::qr(factors, reflectors, {}, no_site);
      if (B != nullptr) solve();
    };
    job.measure(flops, submit, [&] { system.restore(); });
  }

  const double of_factors = check.factor_residual(factors, reflectors);
  linalg::require_small(of_factors);
  if (factors.size().cols == shorter) {
    const TiledView<T> R = factors.block(0, 0, shorter, shorter).upper();
    job.report().figure_name = "logdet";
    job.report().figure = linalg::triangular_log_determinant(R, no_site).log_magnitude;
    judge_condition(job, check.rcond(factors), "rank-deficient", B != nullptr);
  }
  if (B == nullptr) return job.conclude(of_factors, A.block(0, 0, shorter, A.size().cols).upper());
  job.conclude(std::max(check.solution_residual(X), of_factors), X);
}

}  // namespace

void run_qr(Job& job) {
  const SystemSources sources{job, "qr", false};
  const auto [m, n] = sources.a.size;
  // The reflectors take up to three tiles for each leaf.
  std::vector<Stored> more{{sources.a.size, Tiles::all, 0.2}};
  if (sources.b) more.push_back({{m + n, sources.sides()}});
  sources.plan(job, linalg::Algorithm::qr, more, {std::min(m, n), n});
  job.in_its_type([&]<class T> { run_qr_in<T>(job, sources); });
}

}  // namespace orrery::cli

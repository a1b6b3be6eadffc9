#include <orrery/residuals.hpp>

#include "commands.hpp"
#include "system.hpp"

namespace orrery::cli {
namespace {

template <class T>
void run_cholesky_in(Job& job, const SystemSources& sources) {
  System<T> system{job, sources, Tiles::lower};
  TiledMatrix<T>& A = system.a();
  TiledMatrix<T>* const B = system.b();
  job.warm_up<T>(linalg::Algorithm::cholesky, A.size().rows);
  const linalg::CholeskyCheck<T> check{A, B};

  const auto n = static_cast<double>(A.size().rows);
  const double flops = n * n * (n / 3 + 2.0 * static_cast<double>(sources.sides()));
  const auto submit = [&] {
    if constexpr (linalg::DoublePrecision<T>) {
      if (job.options().is_mixed()) job.report().mixed = linalg::mixed_solve(A, *B, no_site);
    }
    if (job.options().is_mixed()) return;
    linalg::cholesky(A, {}, no_site);
    if (B != nullptr) linalg::cholesky_solve(A, *B, {}, no_site);
  };
  const std::int64_t tiles = A.tiles().rows;
  const auto submit_step = [&](std::int64_t step) {
    step < tiles ? linalg::cholesky(A, step, no_site) : linalg::cholesky_solve(A, *B, step - tiles, no_site);
  };
  job.options().checkpoint
      ? job.measure_in_steps(flops, system.in_steps(B != nullptr ? 3 * tiles : tiles, submit_step))
      : job.measure(flops, submit, [&] { system.restore(); });
  if (has_refined(job)) return job.conclude(check.refined_residual(A, *B), *B);

  job.report().figure_name = "logdet";
  job.report().figure = linalg::cholesky_log_determinant(A, no_site);
  const double of_factor = check.factor_residual(A);
  linalg::require_small(of_factor);
  judge_condition(job, check.rcond(A), "singular", B != nullptr);
  if (B == nullptr) return job.conclude(of_factor, A.lower());
  job.conclude(std::max(check.solution_residual(A, *B), of_factor), *B);
}

}  // namespace

void run_cholesky(Job& job) {
  const SystemSources sources{job, "cholesky", true};
  sources.plan(job, linalg::Algorithm::cholesky, {}, sources.a.size);
  job.in_its_type([&]<class T> { run_cholesky_in<T>(job, sources); });
}

}  // namespace orrery::cli

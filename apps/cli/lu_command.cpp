#include <filesystem>
#include <numeric>

#include <orrery/residuals.hpp>

#include "commands.hpp"
#include "system.hpp"

namespace orrery::cli {
namespace {

/// Writes for each row of L U the number of the row of A that it stands for.
void save_permutation(const Job& job, const linalg::Pivots& pivots) {
  const std::vector<std::int64_t> interchanges = pivots.interchanges(no_site);
  std::vector<double> order(interchanges.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t row = 0; row < order.size(); ++row) std::swap(order[row], order[interchanges[row]]);
  TiledMatrix<double> column = job.make_matrix<double>({std::ssize(order), 1});
  column.generate([&](std::int64_t i, std::int64_t /*j*/) { return order[i]; }, Tiles::all, no_site);
  io::save(*job.options().permutation, column, no_site);
}

template <class T>
void run_lu_in(Job& job, const SystemSources& sources) {
  System<T> system{job, sources, Tiles::all};
  TiledMatrix<T>& A = system.a();
  TiledMatrix<T>* const B = system.b();
  job.warm_up<T>(linalg::Algorithm::lu, A.size().rows);
  const linalg::LuCheck<T> check{A, B};
  linalg::Pivots pivots{A, no_site};

  const auto n = static_cast<double>(A.size().rows);
  const double flops = 2 * n * n * (n / 3 + static_cast<double>(sources.sides()));
  const auto solve = [&] { linalg::lu_solve(A, pivots, *B, linalg::Op::none, no_site); };
  const auto submit = [&] {
    if constexpr (linalg::DoublePrecision<T>) {
      if (job.options().is_mixed()) job.report().mixed = linalg::mixed_lu_solve(A, *B, pivots, no_site);
    }
    if (job.options().is_mixed()) return;
    linalg::lu(A, pivots, {}, no_site);
    if (B != nullptr) solve();
  };
  if (job.options().checkpoint) {
    Stepwise work = system.in_steps(pivots.steps() + (B != nullptr ? 1 : 0), [&](std::int64_t step) {
      step < pivots.steps() ? linalg::lu(A, pivots, step, no_site) : solve();
    });
    add_blank_output(work, "pivots", pivots.storage());
    job.measure_in_steps(flops, work);
  } else {
    job.measure(flops, submit, [&] { system.restore(); });
  }
  if (has_refined(job)) return job.conclude(check.solution_residual(*B), *B);

  const auto [sign, logarithm] = linalg::lu_log_determinant(A, pivots, no_site);
  job.report().figure_name = "logdet";
  job.report().figure = logarithm;
  job.report().sign = sign;
  const double of_factors = check.factor_residual(A, pivots);
  linalg::require_small(of_factors);
  judge_condition(job, check.rcond(A, pivots), "singular", B != nullptr);
  const double residual = B != nullptr ? std::max(check.solution_residual(*B), of_factors) : of_factors;
  linalg::require_small(residual);
  if (job.options().permutation) save_permutation(job, pivots);
  job.conclude(residual, B != nullptr ? *B : A);
}

}  // namespace

void run_lu(Job& job) {
  const SystemSources sources{job, "lu", true};
  if (job.options().is_mixed() && job.options().permutation)
    throw io::InputError{"--precision mixed keeps no factors: leave out --permutation"};
  const auto place = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (const Options& options = job.options();
      options.output && options.permutation && place(*options.output) == place(*options.permutation))
    throw io::InputError{"--output and --permutation name the same file: give each its own"};
  sources.plan(job, linalg::Algorithm::lu, {}, sources.a.size);
  job.check_output(job.options().permutation, {sources.a.size.rows, 1});
  job.in_its_type([&]<class T> { run_lu_in<T>(job, sources); });
}

}  // namespace orrery::cli

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include <orrery/residuals.hpp>
#include <orrery/test_matrices.hpp>

#include "commands.hpp"
#include "fingerprint.hpp"
#include "io/input_error.hpp"
#include "load.hpp"
#include "runtime_calls.hpp"

namespace orrery::cli {
namespace {

/// A matrix that the run overwrites. One from a file is kept twice if it must be restored.
template <class T>
class Restorable {
 public:
  Restorable(const Job& job, Size size, Tiles which)
      : matrix{job.make_matrix<T>(size)}, saved_{job.make_matrix<T>(size)}, which_{which} {}

  void save() { copy(matrix, saved_); }
  void restore() { copy(saved_, matrix); }

  TiledMatrix<T> matrix;

 private:
  void copy(const TiledMatrix<T>& from, TiledMatrix<T>& to) const {
    Runtime& runtime = from.runtime();
    for (const auto [i, j] : from.owned_tiles(which_))
      Matrix<T>::copy(*runtime.read(from(i, j), no_site), *runtime.overwrite(to(i, j), no_site));
  }

  TiledMatrix<T> saved_;
  Tiles which_;
};

/// The factorisation, and then the solve unless `B` is null.
template <class T>
Stepwise in_steps(TiledMatrix<T>& A, TiledMatrix<T>* B) {
  const std::int64_t tiles = A.tiles().rows;
  const auto submit = [&A, B, tiles](std::int64_t step) {
    step < tiles ? linalg::cholesky(A, step, no_site) : linalg::cholesky_solve(A, *B, step - tiles, no_site);
  };
  Stepwise work{B != nullptr ? 3 * tiles : tiles, submit, fingerprint(A, Tiles::lower)};
  work.add_output("A", A, Tiles::lower);
  if (B == nullptr) return work;
  work.inputs = fingerprint(*B, Tiles::all, work.inputs);
  work.add_output("B", *B, Tiles::all);
  return work;
}

template <class T>
void factor_and_solve(Job& job, const Source& source, const std::optional<Source>& rhs) {
  const std::int64_t n = source.size.rows;
  const bool repeats = job.options().repeat > 1;
  Restorable<T> a{job, source.size, Tiles::lower};
  TiledMatrix<T>& A = a.matrix;
  const auto generate = [&] {
    A.generate([n](std::int64_t i, std::int64_t j) { return linalg::positive_definite_entry(n, i, j); },
               Tiles::lower, no_site);
  };
  source.reader ? load_symmetric(job, source, A) : together(job.runtime(), generate);
  if (source.reader && repeats) together(job.runtime(), [&] { a.save(); });
  std::optional<Restorable<T>> b;
  if (rhs) b.emplace(job, rhs->size, Tiles::all);
  if (rhs && rhs->reader) load(job, *rhs, b->matrix);
  if (rhs && !rhs->reader) {
    const auto entry = [](std::int64_t i, std::int64_t j) {
      return linalg::random_entry(linalg::Stream::b, i, j);
    };
    together(job.runtime(), [&] { b->matrix.generate(entry, Tiles::all, no_site); });
  }
  if (b && repeats) together(job.runtime(), [&] { b->save(); });
  const auto warm_up = job.options().is_mixed() ? linalg::warm_up_mixed : linalg::warm_up<T>;
  warm_up(job.runtime(), std::min(n, A.tile_size().rows), no_site);

  const linalg::CholeskyCheck<T> check{A, b ? &b->matrix : nullptr};

  const auto order = static_cast<double>(n);
  const double flops = order * order * (order / 3 + (rhs ? 2.0 * static_cast<double>(rhs->size.cols) : 0));
  std::optional<linalg::MixedSolution>& mixed = job.report().mixed;
  const auto submit = [&] {
    if constexpr (std::is_same_v<T, double>) {
      if (job.options().is_mixed()) mixed = linalg::mixed_solve(A, b->matrix, no_site);
    }
    if (mixed) return;
    linalg::cholesky(A, {}, no_site);
    if (b) linalg::cholesky_solve(A, b->matrix, {}, no_site);
  };
  if (job.options().checkpoint) {
    job.measure_in_steps(flops, in_steps(A, b ? &b->matrix : nullptr));
  } else {
    job.measure(flops, submit, [&] {
      source.reader ? a.restore() : generate();
      if (b) b->restore();
    });
  }

  if (mixed && mixed->fallback.empty())
    return job.conclude(check.refined_residual(A, b->matrix), b->matrix, Tiles::all);
  if (mixed) job.warn("solved in double precision, since " + mixed->fallback);

  linalg::Wide logdet = 0;
  for (const double pivot : linalg::diagonal(A)) logdet += 2 * std::log(linalg::Wide{pivot});
  job.report().figure_name = "logdet";
  job.report().figure = static_cast<double>(logdet);

  const double of_factor = check.factor_residual(A);
  linalg::require_small(of_factor);
  const double rcond = check.rcond(A);
  job.report().rcond = rcond;
  if (constexpr T epsilon = std::numeric_limits<T>::epsilon(); rcond < epsilon) {
    const std::string cause =
        fmt::format("the matrix is singular to {} precision: rcond is {:.2g}, below {:.2g}",
                    job.options().is_single() ? "single" : "double", rcond, epsilon);
    if (b) throw linalg::NumericalError{cause};
    job.warn(cause + ", so logdet is not reliable");
  }
  if (!b) return job.conclude(of_factor, A, Tiles::lower);
  job.conclude(std::max(check.solution_residual(A, b->matrix), of_factor), b->matrix, Tiles::all);
}

}  // namespace

void run_cholesky(Job& job) {
  const Options& options = job.options();
  const Source source = job.open_or_generate(options.a);
  const auto [n, cols] = source.size;
  if (n != cols)
    throw io::InputError{source.path, fmt::format("the matrix is not square: it is {} x {}", n, cols)};
  std::optional<Source> rhs = options.rhs ? std::optional{job.open(*options.rhs)} : std::nullopt;
  if (options.nrhs) rhs = Source{"--nrhs", {n, *options.nrhs}, nullptr};
  if (options.is_mixed() && !rhs)
    throw io::InputError{"--precision mixed is for a solve: give --rhs or --nrhs"};
  if (options.is_mixed() && options.checkpoint)
    throw io::InputError{"--precision mixed cannot take checkpoints"};
  if (rhs && rhs->size.rows != n) {
    throw io::InputError{
        rhs->path, fmt::format("the shapes do not match: the right-hand side has {} rows, and the matrix {}",
                               rhs->size.rows, n)};
  }

  // A file with both triangles needs room for both while it is checked, and so does the copy for `--repeat`.
  const bool is_held_twice = source.reader && (!source.reader->header().symmetric || options.repeat > 1);
  std::vector<Stored> stored{{source.size, Tiles::lower, is_held_twice ? 2.0 : 1.0}};
  if (rhs) stored.push_back({rhs->size, Tiles::all, options.repeat > 1 ? 2.0 : 1.0});
  // The factor takes half of what the matrix does.
  if (options.is_mixed()) stored.push_back({source.size, Tiles::lower, 0.5});
  job.plan(linalg::Algorithm::cholesky, n, stored,
           fmt::format("cholesky of order {} with {} right-hand sides", n, rhs ? rhs->size.cols : 0));
  job.open_output(rhs ? rhs->size : source.size);

  Report& report = job.report();
  report.command = "cholesky";
  report.n = n;
  options.is_single() ? factor_and_solve<float>(job, source, rhs)
                      : factor_and_solve<double>(job, source, rhs);
}

}  // namespace orrery::cli

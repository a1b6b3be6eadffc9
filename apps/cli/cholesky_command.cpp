#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "checks.hpp"
#include "commands.hpp"
#include "files/input_error.hpp"
#include "generated.hpp"
#include "load.hpp"

namespace orrery::cli {
namespace {

using linalg::Op;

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
      Matrix<T>::copy(*runtime.read(from(i, j)), *runtime.overwrite(to(i, j)));
  }

  TiledMatrix<T> saved_;
  Tiles which_;
};

template <class T>
void factor_and_solve(Job& job, const Source& source, const std::optional<Source>& rhs) {
  const std::int64_t n = source.size.rows;
  const bool repeats = job.options().repeat > 1;
  Restorable<T> a{job, source.size, Tiles::lower};
  TiledMatrix<T>& A = a.matrix;
  const auto generate = [&] {
    A.generate([n](std::int64_t i, std::int64_t j) { return positive_definite_entry(n, i, j); },
               Tiles::lower);
  };
  source.reader ? load_symmetric(job, source, A) : generate();
  if (source.reader && repeats) a.save();
  std::optional<Restorable<T>> b;
  if (rhs) load(*rhs, b.emplace(job, rhs->size, Tiles::all).matrix);
  if (b && repeats) b->save();
  linalg::warm_up<T>(job.runtime(), std::min(n, A.tile_size().rows));

  // All that the check needs of the inputs, before they are overwritten.
  const Column x = probe(n);
  const Column ax = multiply(A, Structure::symmetric, Op::none, x);
  const Wide norm_a = frobenius_norm(A, Structure::symmetric);
  const Column xb = b ? multiply(b->matrix, Structure::general, Op::transpose, x) : Column{};

  const auto order = static_cast<double>(n);
  const double flops = order * order * (order / 3 + (rhs ? 2.0 * static_cast<double>(rhs->size.cols) : 0));
  const auto submit = [&] {
    linalg::cholesky(A);
    if (b) linalg::cholesky_solve(A, b->matrix);
  };
  job.measure(flops, submit, [&] {
    source.reader ? a.restore() : generate();
    if (b) b->restore();
  });

  Wide logdet = 0;
  for (const double pivot : diagonal(A)) logdet += 2 * std::log(Wide{pivot});
  job.report().figure = static_cast<double>(logdet);

  // A x against L (L^T x), and x^T B against (A x)^T X.
  constexpr double epsilon = std::numeric_limits<T>::epsilon();
  const Column ltx = multiply(A, Structure::lower_triangular, Op::transpose, x);
  const double residual =
      scaled_difference(ax, multiply(A, Structure::lower_triangular, Op::none, ltx), n, epsilon, norm_a);
  if (!b) return job.conclude(residual, A, Tiles::lower);
  const TiledMatrix<T>& X = b->matrix;
  const double of_solve = scaled_difference(xb, multiply(X, Structure::general, Op::transpose, ax), n,
                                            epsilon, norm_a * frobenius_norm(X, Structure::general));
  job.conclude(of_solve <= residual ? residual : of_solve, X, Tiles::all);
}

}  // namespace

void run_cholesky(Job& job) {
  const Options& options = job.options();
  const Source source = job.open_or_generate(options.a);
  const auto [n, cols] = source.size;
  if (n != cols)
    throw InputError{source.path, fmt::format("the matrix is not square: it is {} x {}", n, cols)};
  const std::optional<Source> rhs = options.rhs ? std::optional{job.open(*options.rhs)} : std::nullopt;
  if (rhs && rhs->size.rows != n) {
    throw InputError{
        rhs->path, fmt::format("the shapes do not match: the right-hand side has {} rows, and the matrix {}",
                               rhs->size.rows, n)};
  }

  // A file with both triangles needs room for both while it is checked, and so does the copy for `--repeat`.
  const bool is_held_twice = source.reader && (!source.reader->header().symmetric || options.repeat > 1);
  const double rhs_cols = rhs ? static_cast<double>(rhs->size.cols) * (options.repeat > 1 ? 2 : 1) : 0;
  job.plan(n, static_cast<double>(n) * (static_cast<double>(n) * (is_held_twice ? 1 : 0.5) + rhs_cols));
  job.open_output(rhs ? rhs->size : source.size);

  Report& report = job.report();
  report.command = "cholesky";
  report.figure_name = "logdet";
  report.n = n;
  options.single_precision ? factor_and_solve<float>(job, source, rhs)
                           : factor_and_solve<double>(job, source, rhs);
}

}  // namespace orrery::cli

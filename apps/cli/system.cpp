#include "system.hpp"

#include <fmt/format.h>

#include <orrery/residuals.hpp>

namespace orrery::cli {

SystemSources::SystemSources(Job& job, const char* command, bool must_be_square)
    : a{job.open_or_generate(job.options().a)} {
  const Options& options = job.options();
  const auto [m, n] = a.size;
  if (must_be_square && m != n)
    throw io::InputError{a.path, fmt::format("the matrix is not square: it is {} x {}", m, n)};
  if (options.rhs) b = job.open(*options.rhs);
  if (options.nrhs) b = Source{"--nrhs", {m, *options.nrhs}, nullptr};
  if (options.is_mixed() && !b)
    throw io::InputError{"--precision mixed is for a solve: give --rhs or --nrhs"};
  if (options.is_mixed() && options.checkpoint)
    throw io::InputError{"--precision mixed cannot take checkpoints"};
  if (b && b->size.rows != m) {
    throw io::InputError{
        b->path, fmt::format("the shapes do not match: the right-hand side has {} rows, and the matrix {}",
                             b->size.rows, m)};
  }
  Report& report = job.report();
  report.command = command;
  report.n = n;
  if (!must_be_square) report.m = m;
}

void SystemSources::plan(Job& job, linalg::Algorithm algorithm, std::vector<Stored> more, Size factor) const {
  const Options& options = job.options();
  const Tiles which = algorithm == linalg::Algorithm::cholesky ? Tiles::lower : Tiles::all;
  // A file with both triangles needs room for both while it is checked, and so does the copy for `--repeat`.
  const bool is_held_twice =
      a.file && ((which == Tiles::lower && !a.file->is_one_triangle()) || options.repeat > 1);
  more.push_back({a.size, which, is_held_twice ? 2.0 : 1.0});
  if (b) more.push_back({b->size, Tiles::all, b->file && options.repeat > 1 ? 2.0 : 1.0});
  // The factor takes half of what the matrix does.
  if (options.is_mixed()) more.push_back({a.size, which, 0.5});
  const Report& report = job.report();
  const std::string shape =
      report.m ? fmt::format("{} x {}", *report.m, report.n) : fmt::format("order {}", report.n);
  job.plan(algorithm, a.size, more,
           fmt::format("{} of {} with {} right-hand sides", report.command, shape, sides()));
  job.check_output(options.output, b ? Size{a.size.cols, sides()} : factor);
}

void judge_condition(Job& job, double rcond, const char* defect, bool solves) {
  job.report().rcond = rcond;
  const bool is_single = job.options().is_single();
  const double epsilon =
      is_single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  if (rcond >= epsilon) return;
  const std::string cause = fmt::format("the matrix is {} to {} precision: rcond is {:.2g}, below {:.2g}",
                                        defect, is_single ? "single" : "double", rcond, epsilon);
  if (solves) throw linalg::NumericalError{cause};
  job.warn(job.report().figure_name.empty() ? cause : cause + ", so logdet is not reliable");
}

bool has_refined(Job& job) {
  const std::optional<linalg::MixedSolution>& mixed = job.report().mixed;
  if (mixed && !mixed->fallback.empty()) job.warn("solved in double precision, since " + mixed->fallback);
  return mixed && mixed->fallback.empty();
}

}  // namespace orrery::cli

#include "job.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "files/input_error.hpp"
#include "progress.hpp"
#include "save.hpp"

namespace orrery::cli {
namespace {

/// LAPACK's own tests accept the same.
constexpr double largest_residual = 30;
/// About what the runtime keeps for each tile, besides its entries.
constexpr double bytes_for_a_handle = 700;

double sum_over_ranks(Runtime& runtime, double value) {
  runtime.all_reduce(std::span{&value, 1});
  return value;
}

}  // namespace

void together(Runtime& runtime, const std::function<void()>& step) {
  std::string trouble;
  try {
    step();
  } catch (const InputError& error) {
    trouble = error.what();
  }
  const std::vector<std::string> all = runtime.all_gather(trouble);
  const auto first = std::ranges::find_if_not(all, &std::string::empty);
  if (first != all.end()) throw InputError{*first};
}

Job::Job(Runtime& runtime, const Options& options, Stopwatch since_start)
    : runtime_{runtime}, options_{options}, since_start_{since_start} {
  const BlockCyclic grid = options.grid.value_or(linalg::choose_grid(runtime.ranks()));
  if (const auto needed = std::int64_t{grid.p} * grid.q; needed != runtime.ranks()) {
    throw InputError{fmt::format("the grid {}x{} needs {} ranks, but the job has {}", grid.p, grid.q, needed,
                                 runtime.ranks())};
  }
  report_.ranks = runtime.ranks();
  report_.grid = grid;
  report_.single_precision = options.single_precision;
  report_.policy = runtime.machine().policy;
}

Source Job::open(const std::string& path) const {
  Source source{path, {}, nullptr};
  together(runtime_, [&] { source.reader = open_matrix(path); });
  source.size = {source.reader->header().rows, source.reader->header().cols};
  return source;
}

Source Job::open_or_generate(const std::string& path) const {
  return options_.n ? Source{fmt::format("--n {}", *options_.n), {*options_.n, *options_.n}, nullptr}
                    : open(path);
}

void Job::plan(std::int64_t order, double entries) {
  const std::int64_t chosen = linalg::choose_tile(runtime_, order);
  report_.tile = options_.tile.value_or(chosen);

  const auto tile = static_cast<double>(std::min(report_.tile, order));
  const double needed = entries * ((options_.single_precision ? 4 : 8) + bytes_for_a_handle / (tile * tile));
  const double available = sum_over_ranks(runtime_, static_cast<double>(runtime_.machine().memory));
  if (needed > available) {
    constexpr double gibibyte = 1 << 30;
    throw InputError{
        fmt::format("the problem is larger than memory: it needs {:.1f} GiB, and the job has {:.1f} GiB",
                    needed / gibibyte, available / gibibyte)};
  }
}

void Job::open_output(Size size) {
  together(runtime_, [&] {
    if (options_.output && runtime_.rank() == 0) {
      output_.emplace(*options_.output, size.rows, size.cols, options_.single_precision);
    }
  });
}

void Job::measure(double flops, const std::function<void()>& submit, const std::function<void()>& restore) {
  runtime_.wait();
  report_.setup_seconds = since_start_.seconds();
  report_.flops = flops;
  const Progress progress{runtime_, flops * static_cast<double>(options_.repeat)};
  for (std::int64_t run = 0; run < options_.repeat; ++run) {
    if (run > 0) restore();
    runtime_.wait();
    const Statistics before = runtime_.statistics();
    const Stopwatch stopwatch;
    submit();
    runtime_.wait();
    double seconds = stopwatch.seconds();
    runtime_.all_reduce(std::span{&seconds, 1}, [](double a, double b) { return std::max(a, b); });
    if (run > 0 && seconds >= report_.seconds) continue;
    report_.seconds = seconds;
    report_.gather_work(runtime_, before);
  }
}

template <class T>
void Job::conclude(double residual, const TiledMatrix<T>& result, Tiles which) {
  if (!std::isfinite(residual)) throw NumericalError{"the result is not finite: it overflows this precision"};
  if (residual > largest_residual) {
    throw NumericalError{fmt::format("the result fails its check: the scaled residual is {:.3g}, above {}",
                                     residual, largest_residual)};
  }
  report_.residual = residual;
  if (options_.output) save(result, which, output_ ? &*output_ : nullptr);
  if (runtime_.rank() == 0) fmt::print("{}", options_.json ? report_.to_json() : report_.to_text());
}

template void Job::conclude(double, const TiledMatrix<float>&, Tiles);
template void Job::conclude(double, const TiledMatrix<double>&, Tiles);

}  // namespace orrery::cli

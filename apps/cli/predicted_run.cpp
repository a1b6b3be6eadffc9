#include "predicted_run.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/input_error.hpp"
#include "runtime_calls.hpp"

namespace orrery::cli {
namespace {

constexpr double most_tasks = 5e7;
/// Tiles take no memory, but they and their copies do take addresses.
constexpr double most_bytes = 0x1p44;

bool is_gemm(const Options& options) { return options.algorithm == linalg::Algorithm::gemm; }

/// Collective. Returns the seconds of the timed part.
template <class T>
double rehearse(Runtime& runtime, const Options& options, PredictedRun& run) {
  const std::int64_t n = options.n.value();
  const Distribution distribution =
      linalg::choose_distribution<T>(runtime, options.algorithm, n, run.tile, options.distribution);
  run.distribution = distribution;
  std::vector<TiledMatrix<T>> matrices;
  while (matrices.size() < (is_gemm(options) ? 3 : 1)) {
    matrices.emplace_back(runtime, Size{n, n}, Size{run.tile, run.tile}, distribution, nullptr, no_site)
        .fill_local(is_gemm(options) ? Tiles::all : Tiles::lower, [](auto...) {}, no_site);
  }
  runtime.wait();
  const double start = runtime.now();
  const TraceSpan span = runtime.span("run");
  using linalg::Op;
  is_gemm(options)
      ? linalg::gemm<T>(1, matrices[0], Op::none, matrices[1], Op::none, 0, matrices[2], {}, no_site)
      : linalg::cholesky(matrices[0], {}, no_site);
  runtime.wait();
  return runtime.now() - start;
}

}  // namespace

void require_predictable(const Options& options, std::int64_t tile) {
  const auto n = static_cast<double>(options.n.value());
  const double tiles = std::ceil(n / static_cast<double>(tile));
  if (const double tasks = std::pow(tiles, 3) / (is_gemm(options) ? 1 : 6); tasks > most_tasks) {
    throw io::InputError{fmt::format(
        "tiles of {} make {:.2g} tasks, and a prediction takes at most {:.0g}: give a larger --tile", tile,
        tasks, most_tasks)};
  }
  if (n * n * options.entry_bytes() * (is_gemm(options) ? 3 : 0.5) > most_bytes)
    throw io::InputError{"a prediction takes matrices of at most 16 TiB together"};
}

PredictedRun predict_run(const Options& options, const MachineDescription& machine, int ranks,
                         std::optional<std::int64_t> tile) {
  PredictedRun run{.ranks = ranks};
  double seconds = 0;
  const auto program = [&](Runtime& runtime) {
    const std::int64_t n = options.n.value();
    const auto choose = [&] {
      return is_gemm(options) ? linalg::choose_gemm_tile(runtime, {n, n}) : linalg::choose_tile(runtime, n);
    };
    run.tile = tile ? *tile : choose();
    require_predictable(options, run.tile);
    if (runtime.rank() == 0) run.policy = runtime.machine().policy;
    const double own = (options.is_single() ? rehearse<float> : rehearse<double>)(runtime, options, run);
    seconds = std::max(seconds, own);
  };
  // ORRERY_TRACE is likely to name the trace of a real run.
  run.prediction = predict(machine, ranks, program, {.trace = options.trace.value_or("")});
  run.prediction.seconds = seconds;
  return run;
}

}  // namespace orrery::cli

#include "job.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <orrery/residuals.hpp>

#include "io/input_error.hpp"
#include "progress.hpp"
#include "save.hpp"

namespace orrery::cli {
namespace {

/// About what the runtime keeps for each tile, besides its entries.
constexpr double bytes_for_a_handle = 700;
/// The checks keep a few vectors, as long as a side of the matrix, on every rank.
constexpr double bytes_for_a_row = 8 * sizeof(Terms);

/// What a run needs besides its tiles, but at most half of the limit.
double reserve_for(const Machine& machine, std::int64_t tile, double entry_bytes, double bookkeeping) {
  // BLAS packs a panel of each factor, of at most about this depth, into a buffer that each core keeps.
  constexpr std::int64_t panel_depth = 384;
  constexpr double code_and_stacks = 3 << 20;
  const auto limit = static_cast<double>(machine.memory_limit);
  const auto cores = static_cast<double>(std::ranges::count(machine.workers, DeviceKind::cpu, &Worker::kind));
  const double of_blas =
      cores * 2 * static_cast<double>(tile) * static_cast<double>(std::min(tile, panel_depth)) * entry_bytes;
  const double of_files = limit / 7;
  return std::min(limit / 2, of_blas + of_files + bookkeeping + code_and_stacks);
}

/// mpirun can give each rank a command line of its own, and ranks that plan differently would wait for each
/// other.
void require_one_plan(Runtime& runtime, const Options& options) {
  const auto [kind, grid] = options.distribution;
  const std::vector<std::string> plans = runtime.all_gather(
      fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {}", static_cast<int>(options.command),
                  options.n.value_or(0), options.tile.value_or(0), kind ? static_cast<int>(*kind) : -1,
                  grid ? grid->p : 0, grid ? grid->q : 0, options.precision_name(), options.repeat,
                  options.transpose_a, options.transpose_b, options.rhs ? -1 : options.nrhs.value_or(0),
                  options.output.has_value(), options.checkpoint.value_or("")));
  if (const auto odd = std::ranges::adjacent_find(plans, std::not_equal_to{}); odd != plans.end())
    throw io::InputError{fmt::format("ranks 0 and {} were given different options", odd - plans.begin() + 1)};
}

}  // namespace

void require_fitting(const linalg::DistributionWish& wish, int ranks) {
  if (const auto grid = wish.grid; grid && std::int64_t{grid->p} * grid->q != ranks) {
    throw io::InputError{fmt::format("the grid {}x{} needs {} ranks, but the job has {}", grid->p, grid->q,
                                     std::int64_t{grid->p} * grid->q, ranks)};
  }
  try {
    if (wish.kind == Distribution::Kind::symmetric) Distribution::symmetric(ranks);
  } catch (const UsageError& error) {
    throw io::InputError{error.what()};
  }
}

Job::Job(Runtime& runtime, const Options& options, Stopwatch since_start)
    : runtime_{runtime}, options_{options}, since_start_{since_start} {
  require_one_plan(runtime, options);
  require_fitting(options.distribution, runtime.ranks());
  report_.ranks = runtime.ranks();
  report_.precision = options.precision_name();
  report_.policy = runtime.machine().policy;
}

Source Job::open(const std::string& path) const {
  Source source{path, {}, nullptr};
  together(runtime_, [&] { source.reader = io::open_matrix(path); });
  const io::MatrixHeader& header = source.reader->header();
  source.size = {header.rows, header.cols};

  // Each host may have a file of its own under this name, and ranks that disagree would wait for each other.
  const std::vector<std::string> seen = runtime_.all_gather(
      fmt::format("{} x {}{}", header.rows, header.cols, header.symmetric ? " symmetric" : ""));
  for (int rank = 1; rank < runtime_.ranks(); ++rank) {
    if (seen[rank] == seen.front()) continue;
    throw io::InputError{path, fmt::format("the ranks see different files: {} on rank 0, and {} on rank {}",
                                           seen.front(), seen[rank], rank)};
  }
  return source;
}

Source Job::open_or_generate(const std::string& path) const {
  return options_.n ? Source{fmt::format("--n {}", *options_.n), {*options_.n, *options_.n}, nullptr}
                    : open(path);
}

void Job::plan(linalg::Algorithm algorithm, std::int64_t order, const std::vector<Stored>& matrices,
               const std::string& problem) {
  const auto choose_tile = options_.is_mixed() ? linalg::choose_mixed_tile : linalg::choose_tile;
  report_.tile = options_.tile.value_or(algorithm == linalg::Algorithm::gemm
                                            ? linalg::choose_gemm_tile(runtime_, matrices.back().size)
                                            : choose_tile(runtime_, order));
  if (options_.checkpoint)
    report_.tile = resumable_.emplace(runtime_, options_, problem).tile().value_or(report_.tile);
  const auto choose =
      options_.is_single() ? linalg::choose_distribution<float> : linalg::choose_distribution<double>;
  report_.distribution = choose(runtime_, algorithm, order, report_.tile, options_.distribution);

  Need need{.bookkeeping = bytes_for_a_row * static_cast<double>(order)};
  for (const Stored& stored : matrices) {
    const Footprint mine = footprint(stored, report_.tile, report_.distribution, runtime_.rank());
    need.tiles += mine.entries * options_.entry_bytes();
    need.bookkeeping += mine.tiles * bytes_for_a_handle;
  }
  need.reserve = reserve_for(runtime_.machine(), std::min(report_.tile, order), options_.entry_bytes(),
                             need.bookkeeping);
  require_room(runtime_, need);
  runtime_.reserve_host_memory(static_cast<std::size_t>(need.reserve));

  double of_all_ranks = need.tiles;
  runtime_.all_reduce(std::span{&of_all_ranks, 1});
  share_ = need.tiles / of_all_ranks;
}

void Job::open_output(Size size) {
  together(runtime_, [&] {
    if (options_.output && runtime_.rank() == 0) {
      output_.emplace(*options_.output, size.rows, size.cols, options_.is_single());
    }
  });
}

void Job::measure(double flops, const std::function<void()>& submit, const std::function<void()>& restore) {
  runtime_.wait();
  report_.setup_seconds = since_start_.seconds();
  report_.flops = flops;
  const Progress progress{runtime_, share_ * flops * static_cast<double>(options_.repeat)};
  for (std::int64_t run = 0; run < options_.repeat; ++run) {
    if (run > 0) together(runtime_, restore);
    runtime_.wait();
    const Statistics before = runtime_.statistics();
    const Stopwatch stopwatch;
    {
      const TraceSpan span = runtime_.span("run");
      submit();
      runtime_.wait();
    }
    double seconds = stopwatch.seconds();
    runtime_.all_reduce(std::span{&seconds, 1}, [](double a, double b) { return std::max(a, b); });
    if (run > 0 && seconds >= report_.seconds) continue;
    report_.seconds = seconds;
    report_.gather_work(runtime_, before);
  }
}

void Job::measure_in_steps(double flops, const Stepwise& work) {
  report_.resumed_after = resumable_->resume(work, report_.tile);
  measure(flops, [&] { resumable_->run(work); }, {});
  if (!report_.resumed_after) return;
  report_.flops = 0;
  for (const Report::Work& worker : report_.workers) report_.flops += worker.flops;
}

void Job::warn(std::string_view message) const {
  if (runtime_.rank() == 0) fmt::print(stderr, "orrery: warning: {}\n", message);
}

template <class T>
void Job::conclude(double residual, const TiledMatrix<T>& result, Tiles which) {
  linalg::require_small(residual);
  report_.residual = residual;
  if (options_.output) save(result, which, output_ ? &*output_ : nullptr);
  report_.gather_peak_memory(runtime_);
  if (runtime_.rank() == 0) fmt::print("{}", options_.json ? report_.to_json() : report_.to_text());
}

template void Job::conclude(double, const TiledMatrix<float>&, Tiles);
template void Job::conclude(double, const TiledMatrix<double>&, Tiles);

}  // namespace orrery::cli

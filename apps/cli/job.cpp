#include "job.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <orrery/residuals.hpp>

#include "io/input_error.hpp"
#include "io/matrix_writer.hpp"
#include "progress.hpp"

namespace orrery::cli {
namespace {

/// About what the runtime keeps for each tile, besides its entries.
constexpr double bytes_for_a_handle = 700;
/// The checks keep a few vectors, as long as a side of the matrix, on every rank.
constexpr double bytes_for_a_row = 8 * sizeof(detail::Terms<double>);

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
      fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", static_cast<int>(options.command),
                  options.n.value_or(0), options.tile.value_or(0), kind ? static_cast<int>(*kind) : -1,
                  grid ? grid->p : 0, grid ? grid->q : 0, options.precision_name(), options.repeat,
                  options.transpose_a, options.transpose_b, options.rhs ? -1 : options.nrhs.value_or(0),
                  options.m.value_or(0), options.complex, options.permutation.has_value(),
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
  report_.is_complex = options.complex;
  report_.policy = runtime.machine().policy;
}

Source Job::open(const std::string& path) {
  auto file = std::make_unique<io::MatrixFile>(runtime_, path);
  report_.is_complex = report_.is_complex || file->is_complex();
  return {path, file->size(), std::move(file)};
}

Source Job::open_or_generate(const std::string& path) {
  if (!options_.n) return open(path);
  return {fmt::format("--n {}", *options_.n), {options_.m.value_or(*options_.n), *options_.n}, nullptr};
}

void Job::plan(linalg::Algorithm algorithm, Size size, const std::vector<Stored>& matrices,
               const std::string& problem) {
  std::optional<std::int64_t> tile = options_.tile;
  if (options_.checkpoint) {
    if (const auto saved =
            resumable_.emplace(runtime_, options_, (report_.is_complex ? "complex " : "") + problem).tile())
      tile = saved;
  }
  if (!tile && options_.is_mixed() && algorithm == linalg::Algorithm::cholesky)
    tile = linalg::choose_mixed_tile(runtime_, size.rows);
  in_its_type([&]<class T> {
    const linalg::Layout layout =
        linalg::choose_layout<T>(runtime_, algorithm, size, options_.distribution, tile);
    report_.tile = layout.tile;
    report_.distribution = layout.distribution;
  });

  std::int64_t order = 0;
  for (const Stored& stored : matrices) order = std::max({order, stored.size.rows, stored.size.cols});
  const double entry_bytes = options_.entry_bytes() * (report_.is_complex ? 2 : 1);
  Need need{.bookkeeping = bytes_for_a_row * static_cast<double>(order)};
  for (const Stored& stored : matrices) {
    const Footprint mine = footprint(stored, report_.tile, report_.distribution, runtime_.rank());
    need.tiles += mine.entries * entry_bytes;
    need.bookkeeping += mine.tiles * bytes_for_a_handle;
  }
  need.reserve =
      reserve_for(runtime_.machine(), std::min(report_.tile, order), entry_bytes, need.bookkeeping);
  require_room(runtime_, need);
  runtime_.reserve_host_memory(static_cast<std::size_t>(need.reserve));

  double of_all_ranks = need.tiles;
  runtime_.all_reduce(std::span{&of_all_ranks, 1});
  share_ = need.tiles / of_all_ranks;
}

void Job::check_output(const std::optional<std::string>& path, Size size) const {
  together(runtime_, [&] {
    if (path && runtime_.rank() == 0)
      const io::MatrixWriter unused{*path, size.rows, size.cols, options_.is_single()};
  });
}

void Job::measure(double flops, const std::function<void()>& submit, const std::function<void()>& restore) {
  runtime_.wait();
  report_.setup_seconds = since_start_.seconds();
  report_.flops = report_.is_complex ? 4 * flops : flops;
  const Progress progress{runtime_, share_ * report_.flops * static_cast<double>(options_.repeat)};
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

void Job::accept(double residual) {
  linalg::require_small(residual);
  report_.residual = residual;
}

void Job::print_report() {
  report_.gather_peak_memory(runtime_);
  if (runtime_.rank() == 0) fmt::print("{}", options_.json ? report_.to_json() : report_.to_text());
}

}  // namespace orrery::cli

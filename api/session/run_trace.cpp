#include "run_trace.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <condition_variable>
#include <fstream>

#include "support/messages.hpp"
#include "trace/trace_text.hpp"

namespace orrery::api {
namespace {

/// What a process that is killed may lose.
constexpr std::chrono::milliseconds between_flushes{100};

/// The processes of one job may have runtimes of their own, so all but the first add their number.
std::string path_for_this_process(std::filesystem::path path, const core::Environment& environment) {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    const auto number = core::lookup(environment, name);
    if (!number) continue;
    if (*number != "0") path.replace_extension(fmt::format("{}{}", *number, path.extension().native()));
    break;
  }
  return path;
}

/// A prediction must not replace the trace of a real run, so it then takes another name.
std::string path_for_prediction(std::filesystem::path path, bool warns) {
  std::string start(256, ' ');
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
    std::ifstream{path}.read(start.data(), std::ssize(start));
  if (start.find(R"("simulated":false)") == std::string::npos) return path;
  path.replace_extension("predicted" + path.extension().native());
  if (warns)
    core::warn(fmt::format("the simulated trace goes to {}, to keep that of a real run", path.native()));
  return path;
}

void flush_regularly(const std::stop_token& stop, core::Recorder* recorder) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any sleep;
  while (!sleep.wait_for(lock, stop, between_flushes, [&] { return stop.stop_requested(); }))
    recorder->flush();
}

}  // namespace

// A reading of rank 0's is taken before any rank leaves its round, and after all have entered the one before.
// That bounds the offset on both sides, whatever the delays.
double common_origin(const Peers& peers, const core::Clock& clock) {
  constexpr int rounds = 16;
  double first_reading = 0;
  double least_lead = -HUGE_VAL;
  double most_lead = HUGE_VAL;
  double entered_before = 0;
  for (int round = 0; round < rounds; ++round) {
    const double entered = clock.now();
    const double reading = 1e-9 * std::stod(peers.first_of(fmt::format("{:.0f}", entered * 1e9)));
    least_lead = std::max(least_lead, reading - clock.now());
    if (round == 0) first_reading = reading;
    if (round != 0) most_lead = std::min(most_lead, reading - entered_before);
    entered_before = entered;
  }
  // The ranks of one host have one clock, which the middle would only spoil.
  constexpr double rounding = 1e-8;
  const bool may_be_one_clock = least_lead <= rounding && most_lead >= -rounding;
  return first_reading - (may_be_one_clock ? 0 : (least_lead + most_lead) / 2);
}

RunTrace::RunTrace(const Settings& chosen, const core::Environment& environment, const core::Clock& clock,
                   bool is_simulated)
    : clock_{clock},
      is_simulated_{is_simulated},
      own_path_{chosen.trace && !chosen.trace->empty() ? path_for_this_process(*chosen.trace, environment)
                                                       : ""},
      spares_real_trace_{is_simulated && (!chosen.predict.value_or("").empty() ||
                                          chosen.trace == core::lookup(environment, "ORRERY_TRACE"))},
      prints_statistics_{chosen.stats == 1} {}

void RunTrace::agree(const Peers& peers) {
  stop();
  rank_ = peers.position.rank;
  prints_statistics_ = !peers.first_of(prints_statistics_ ? "yes" : "").empty();
  std::string path = peers.first_of(own_path_);
  if (path.empty()) return;
  if (spares_real_trace_) path = path_for_prediction(path, rank_ == 0);
  const bool spans_hosts = !peers.first_of(!is_simulated_ && peers.position.host != 0 ? "yes" : "").empty();
  const core::TraceFile file{path, core::TraceText::first_event(peers.position.ranks, is_simulated_),
                             spans_hosts};
  if (std::error_code ignored; trace_ && trace_->file.path() != file.path())
    std::filesystem::remove(trace_->file.path(), ignored);
  // Hosts that do not share the folder each have a file to empty.
  peers.together([&] {
    if (rank_ == (is_simulated_ ? 0 : peers.position.host)) file.clear();
  });
  trace_ = {file, rank_, common_origin(peers, clock_), is_simulated_};
}

void RunTrace::start(core::Recorder* recorder, const Machine& machine) {
  recorder_ = recorder;
  started_ = clock_.now();
  if (recorder == nullptr || !trace_) return;
  recorder->open(*trace_, machine);
  recorder->flush();
  if (!is_simulated_) flusher_ = std::jthread{flush_regularly, recorder};
}

void RunTrace::stop() {
  if (recorder_ == nullptr || !trace_) return;
  flusher_ = {};
  recorder_->close();
}

void RunTrace::end(const Statistics& statistics, std::vector<std::uint64_t> bytes_sent) {
  stop();
  if (recorder_ != nullptr && prints_statistics_)
    core::warn(recorder_->summary(
        {rank_, clock_.now() - started_, is_simulated_, statistics, std::move(bytes_sent)}));
}

}  // namespace orrery::api

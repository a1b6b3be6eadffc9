#include "trace/tally.hpp"

#include <fmt/format.h>

#include <cmath>

#include "trace/trace_text.hpp"

namespace orrery::core {
namespace {

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace

void Tally::add(const Node& task, const KernelRun& run) {
  busy_[index(run.worker)] += run.seconds;
  for (const WorkerId member : run.thread_team) {
    if (member != run.worker) busy_[index(member)] += run.seconds;
  }
  if (!run.predicted) return;
  ModelError& error = errors_[{task.name, workers_[index(run.worker)].worker.kind}];
  ++error.tasks;
  error.calibrated += run.predicted->measured ? 1 : 0;
  error.predicted += run.predicted->seconds;
  error.measured += run.seconds;
  error.missed += std::abs(run.predicted->seconds - run.seconds);
}

std::string Tally::summary(const Run& run) const {
  const Statistics& counted = run.statistics;
  std::string text = fmt::format("statistics of rank {}, over {:.4g} {}\n", run.rank, run.seconds,
                                 run.is_simulated ? "simulated seconds" : "s");
  const auto out = std::back_inserter(text);

  fmt::format_to(out, "  {:<22} {:>10} {:>10} {:>7} {:>9}\n", "worker", "tasks", "busy s", "busy", "GFlop/s");
  for (std::size_t worker = 0; worker < workers_.size(); ++worker) {
    const auto [tasks, flops] = counted.workers[worker];
    fmt::format_to(out, "  {:<22} {:>10} {:>10.4f} {:>6.1f}% {:>9.1f}\n", name_of(workers_[worker].worker),
                   tasks, busy_[worker], 100 * ratio(busy_[worker], run.seconds),
                   ratio(flops, busy_[worker]) / 1e9);
  }

  fmt::format_to(out, "  {:<22} {:>21}\n", "link", "bytes");
  const auto add_link = [&](std::string_view from, std::string_view to, std::uint64_t bytes) {
    fmt::format_to(out, "  {:<22} {:>21}\n", fmt::format("{} to {}", from, to), bytes);
  };
  const auto accelerators = workers_.subspan(cpus_);
  for (const LinkStatistics& link : counted.links)
    add_link(name_of_memory(link.from, accelerators), name_of_memory(link.to, accelerators), link.bytes);
  for (int peer = 0; peer < std::ssize(run.bytes_sent); ++peer) {
    if (run.bytes_sent[peer] != 0)
      add_link(fmt::format("rank {}", run.rank), fmt::format("rank {}", peer), run.bytes_sent[peer]);
  }
  if (counted.links.empty() && counted.bytes_sent == 0) text += "  none was used\n";

  fmt::format_to(out, "  {:<22} {:>10} {:>10} {:>7} {:>11} {:>11}\n", "model", "tasks", "calibrated", "error",
                 "predicted s", "measured s");
  for (const auto& [subject, error] : errors_) {
    fmt::format_to(out, "  {:<22} {:>10} {:>10} {:>6.1f}% {:>11.4f} {:>11.4f}\n",
                   fmt::format("{:?} on {}", subject.first, to_string(subject.second)), error.tasks,
                   error.calibrated, 100 * ratio(error.missed, error.measured), error.predicted,
                   error.measured);
  }
  if (errors_.empty()) text += "  none was used\n";

  fmt::format_to(out, "  messages {}, evictions {}, peak host memory {} bytes", counted.messages_sent,
                 counted.evictions, counted.peak_host_bytes);
  return text;
}

}  // namespace orrery::core

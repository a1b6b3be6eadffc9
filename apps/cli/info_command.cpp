#include <fmt/format.h>

#include <set>

#include "commands.hpp"

namespace orrery::cli {
namespace {

double gibibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 30); }

std::string describe_rank(const Runtime& runtime) {
  const Machine& machine = runtime.machine();
  std::string text = fmt::format("rank {} on {}: cores {}, memory {:.1f} GiB\n", runtime.rank(), machine.host,
                                 machine.cores, gibibytes(machine.memory));
  for (const Worker& worker : machine.workers) {
    text += fmt::format("  {:<5} {}, on {}", to_string(worker.kind), worker.model, worker.location);
    text += worker.memory != 0 ? fmt::format(", memory {:.1f} GiB\n", gibibytes(worker.memory)) : "\n";
  }
  return text;
}

std::string describe_settings(const Runtime& runtime) {
  std::string text;
  for (const SettingInForce& setting : runtime.settings()) {
    text += fmt::format("  {:<38} {} ({})\n", setting.name + "=" + setting.value, setting.meaning,
                        setting.source);
  }
  return text;
}

}  // namespace

void run_info(Runtime& runtime) {
  const auto hosts = runtime.all_gather(runtime.machine().host);
  const auto ranks = runtime.all_gather(describe_rank(runtime));
  const auto settings = runtime.all_gather(describe_settings(runtime));
  if (runtime.rank() != 0) return;

  fmt::print("orrery {}\nranks {}, hosts {}\nBLAS: {}\n\n{}", ORRERY_VERSION, runtime.ranks(),
             std::set(hosts.begin(), hosts.end()).size(), linalg::describe_blas(), fmt::join(ranks, ""));
  fmt::print("\nsettings:\n{}", settings.front());
  for (int rank = 1; rank < runtime.ranks(); ++rank) {
    if (settings[rank] != settings.front()) fmt::print("settings on rank {}:\n{}", rank, settings[rank]);
  }
}

}  // namespace orrery::cli

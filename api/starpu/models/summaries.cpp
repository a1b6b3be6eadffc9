// Reports for people.
#include <array>
#include <string>

#include "models/profiling.hpp"
#include "runtime/instance.hpp"
#include "support/classic_locale.hpp"
#include "workers/roster.hpp"

using namespace orrery::starpu;

namespace {

constexpr double mebibyte = 1 << 20;
using Name = std::array<char, 128>;

Name node_name(unsigned node) {
  Name name{};
  starpu_memory_node_get_name(node, name.data(), name.size());
  return name;
}

double milliseconds(timespec time) { return starpu_timing_timespec_to_us(&time) / 1e3; }
int worker_count() { return static_cast<int>(starpu_worker_get_count()); }

void print_workers(FILE* output) {
  for (int worker = 0; worker < worker_count(); ++worker) {
    const starpu_profiling_worker_info info = worker_profile(worker);
    const double total = milliseconds(info.total_time);
    std::fprintf(output, "%s: %d tasks in %.2f ms", worker_name(worker).c_str(), info.executed_tasks, total);
    if (const double busy = milliseconds(info.executing_time); busy > 0)
      std::fprintf(output, ", %.2f ms of it in kernels", busy);
    if (info.flops > 0) std::fprintf(output, ", %.2f Gflop/s", info.flops / total / 1e6);
    std::fputc('\n', output);
  }
}

void print_buses(FILE* output) {
  double total = 0;
  for (int bus = 0; bus < starpu_bus_get_count(); ++bus) {
    const starpu_profiling_bus_info info = bus_profile(bus);
    const double amount = static_cast<double>(info.transferred_bytes) / mebibyte;
    total += amount;
    std::fprintf(output, "%s -> %s: %.2f MiB in %d copies\n", node_name(starpu_bus_get_src(bus)).data(),
                 node_name(starpu_bus_get_dst(bus)).data(), amount, info.transfer_count);
  }
  std::fprintf(output, "All links: %.2f MiB\n", total);
}

/// If the variable asks for it: to the file that VARIABLE_FILE names, or else to standard error.
void summarise(const std::string& variable, void (*print)(FILE*)) {
  const orrery::core::ClassicLocale classic;
  if (starpu_get_env_number_default(variable.c_str(), 0) == 0) return;
  const char* path = starpu_getenv((variable + "_FILE").c_str());
  if (path == nullptr) return print(stderr);
  FILE* file = std::fopen(path, "a");
  if (file == nullptr) fail(variable + "_FILE: cannot write " + path);
  print(file);
  std::fclose(file);
}

}  // namespace

void starpu_profiling_worker_helper_display_summary() {
  guarded([] { summarise("STARPU_WORKER_STATS", print_workers); });
}

void starpu_profiling_bus_helper_display_summary() {
  guarded([] { summarise("STARPU_BUS_STATS", print_buses); });
}

void starpu_display_stats() {
  starpu_profiling_bus_helper_display_summary();
  starpu_profiling_worker_helper_display_summary();
}

void starpu_codelet_display_stats(starpu_codelet* cl) {
  const char* name = cl->name;
  if (name == nullptr && cl->model != nullptr) name = cl->model->symbol;
  std::fprintf(stderr, "Tasks of %s:\n", name != nullptr ? name : "a codelet with no name");
  for (int worker = 0; worker < std::min(worker_count(), STARPU_NMAXWORKERS); ++worker)
    std::fprintf(stderr, "  %s: %lu\n", worker_name(worker).c_str(), cl->per_worker_stats[worker]);
}

void starpu_data_display_memory_stats() {
  const orrery::core::ClassicLocale classic;
  for (unsigned node = 0; node < starpu_memory_nodes_get_count(); ++node) {
    std::fprintf(stderr, "%s: %.2f MiB in use\n", node_name(node).data(),
                 static_cast<double>(starpu_memory_get_used(node)) / mebibyte);
  }
}

void starpu_bus_print_bandwidth(FILE* output) {
  const orrery::core::ClassicLocale classic;
  for (int bus = 0; bus < starpu_bus_get_count(); ++bus) {
    const unsigned from = starpu_bus_get_src(bus);
    const unsigned to = starpu_bus_get_dst(bus);
    std::fprintf(output, "%s -> %s: %.0f MB/s, %.1f us\n", node_name(from).data(), node_name(to).data(),
                 starpu_transfer_bandwidth(from, to), starpu_transfer_latency(from, to));
  }
}

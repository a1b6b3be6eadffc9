#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "stopwatch.hpp"

namespace orrery::cli {
namespace {

bool errors_reach_a_terminal() {
  if (isatty(STDERR_FILENO) != 0) return true;
  // mpirun passes a rank's standard error on to its own, through a pipe.
  if (std::getenv("OMPI_COMM_WORLD_RANK") == nullptr) return false;
  std::error_code unreadable;
  const std::string target =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), unreadable);
  return target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
}

double flops_done(const Runtime& runtime) {
  double flops = 0;
  for (const WorkerStatistics& worker : runtime.statistics().workers) flops += worker.flops;
  return flops;
}

}  // namespace

Progress::Progress(const Runtime& runtime, double share) {
  if (runtime.rank() != 0 || !errors_reach_a_terminal()) return;
  thread_ = std::jthread{[&runtime, share, before = flops_done(runtime)](const std::stop_token& stop) {
    const Stopwatch stopwatch;
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any stopped;
    bool shown = false;
    for (; !stopped.wait_for(lock, stop, std::chrono::seconds{1}, [&] { return stop.stop_requested(); });
         shown = true) {
      const std::string done =
          share > 0 ? fmt::format("{:2.0f}%", std::min(99.0, 100 * (flops_done(runtime) - before) / share))
                    : "running";
      fmt::print(stderr, "\r{} after {:.0f} s", done, stopwatch.seconds());
    }
    if (shown) fmt::print(stderr, "\r\033[K");
  }};
}

}  // namespace orrery::cli

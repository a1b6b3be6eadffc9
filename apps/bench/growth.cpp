// bench_growth TASKS HANDLES: the cost of a task, where the tasks increment the handles in turn.
#include <string>

#include "orrery_runner.hpp"

using namespace orrery::bench;

int main(int argc, char** argv) {
  if (argc != 3) return std::fputs("usage: bench_growth TASKS HANDLES\n", stderr), 2;
  const std::uint64_t count = std::stoull(argv[2]);
  const std::uint64_t passes = std::stoull(argv[1]) / count;
  orrery::Runtime runtime{{.cuda = 0, .opencl = 0}};
  const double seconds = median_of(5, [&] {
    std::vector<Cell> cells(count);
    const auto handles = OrreryRunner{runtime}.borrow(cells);
    const double elapsed = seconds_of([&] {
      for (std::uint64_t pass = 0; pass < passes; ++pass) {
        for (const auto& handle : handles) runtime.submit(increment(handle));
      }
      runtime.wait();
    });
    if (!std::ranges::all_of(cells, [&](const Cell& cell) { return cell.value == passes; }))
      throw std::runtime_error{"a counter is wrong"};
    return elapsed;
  });
  std::printf("{\"task_ns\":%.1f}\n", 1e9 * seconds / static_cast<double>(passes * count));
}

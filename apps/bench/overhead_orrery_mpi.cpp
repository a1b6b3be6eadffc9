// bench_overhead_ranks [submitted|replayed]: METG across the ranks of a job.

#include <string_view>

#include <orrery/mpi.hpp>

#include "orrery_runner.hpp"
#include "overhead_across_ranks.hpp"

int main(int argc, char** argv) {
  orrery::Runtime runtime{orrery::mpi::world(), {.cpus = 1, .cuda = 0, .opencl = 0}};
  orrery::bench::OrreryRunner runner{runtime, argc > 1 && std::string_view{argv[1]} == "replayed"};
  report_overhead_across_ranks(runner);
}

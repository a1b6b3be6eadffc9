#include <orrery/mpi.hpp>

#include "orrery_runner.hpp"
#include "overhead_across_ranks.hpp"

int main() {
  orrery::Runtime runtime{orrery::mpi::world(), {.cpus = 1, .cuda = 0, .opencl = 0}};
  orrery::bench::OrreryRunner runner{runtime};
  report_overhead_across_ranks(runner);
}

#include "orrery_runner.hpp"

int main() {
  orrery::Runtime runtime{{.cuda = 0, .opencl = 0}};
  orrery::bench::OrreryRunner runner{runtime};
  report_overhead(runner, static_cast<int>(runtime.machine().workers.size()));
}

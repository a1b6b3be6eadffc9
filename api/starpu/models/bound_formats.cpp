// The bound as a number and as a linear programme. Variable w2t5 is how many tasks of demand 5 worker 2 runs.
#include <cmath>

#include "models/bound.hpp"
#include "runtime/base.hpp"
#include "support/classic_locale.hpp"

using namespace orrery::starpu;

namespace {

/// Calls `use(demand, worker, milliseconds)` for each variable.
template <class Use>
void for_each_variable(const std::vector<Demand>& demands, Use use) {
  for (std::size_t demand = 0; demand < demands.size(); ++demand) {
    for (std::size_t worker = 0; worker < demands[demand].times.size(); ++worker) {
      if (const double time = demands[demand].times[worker]; std::isfinite(time)) use(demand, worker, time);
    }
  }
}

}  // namespace

void starpu_bound_compute(double* milliseconds, double* integer_milliseconds, int integer) {
  guarded([&] {
    const std::vector<Demand> demands = recorded_demands();
    *milliseconds = divisible_bound(demands);
    if (integer != 0 && integer_milliseconds != nullptr)
      *integer_milliseconds = std::max(*milliseconds, whole_task_bound(demands));
  });
}

void starpu_bound_print(FILE* output, int integer) {
  const orrery::core::ClassicLocale classic;
  for (const Demand& demand : recorded_demands()) {
    std::fprintf(output, "%lu of %s, each in ms on each worker:", demand.tasks, demand.name.c_str());
    for (const double time : demand.times) std::fprintf(output, " %g", time);
    std::fputc('\n', output);
  }
  double divisible = 0;
  double whole = 0;
  starpu_bound_compute(&divisible, &whole, integer);
  std::fprintf(output, "No schedule takes less than %g ms\n", std::max(divisible, whole));
}

void starpu_bound_print_lp(FILE* output) {
  const orrery::core::ClassicLocale classic;
  const std::vector<Demand> demands = recorded_demands();
  std::fputs("/* Times are in ms. */\nmin: tmax;\n\n", output);
  for (std::size_t row = 0; row < starpu_worker_get_count(); ++row) {
    std::fprintf(output, "worker%zu:", row);
    for_each_variable(demands, [&](std::size_t demand, std::size_t worker, double time) {
      if (worker == row) std::fprintf(output, " +%.9g w%zut%zu", time, worker, demand);
    });
    std::fputs(" -tmax <= 0;\n", output);
  }
  for (std::size_t row = 0; row < demands.size(); ++row) {
    std::fprintf(output, "tasks%zu:", row);
    for_each_variable({demands[row]}, [&](std::size_t, std::size_t worker, double) {
      std::fprintf(output, " +w%zut%zu", worker, row);
    });
    std::fprintf(output, " = %lu; // %s\n", demands[row].tasks, demands[row].name.c_str());
  }
}

void starpu_bound_print_mps(FILE* output) {
  const orrery::core::ClassicLocale classic;
  const std::vector<Demand> demands = recorded_demands();
  const unsigned workers = starpu_worker_get_count();
  std::fputs("* Free MPS. Times are in ms.\nNAME bound\nROWS\n N time\n", output);
  for (unsigned worker = 0; worker < workers; ++worker) std::fprintf(output, " L worker%u\n", worker);
  for (std::size_t demand = 0; demand < demands.size(); ++demand)
    std::fprintf(output, " E tasks%zu\n", demand);

  std::fputs("COLUMNS\n tmax time 1\n", output);
  for (unsigned worker = 0; worker < workers; ++worker) std::fprintf(output, " tmax worker%u -1\n", worker);
  for_each_variable(demands, [&](std::size_t demand, std::size_t worker, double time) {
    std::fprintf(output, " w%zut%zu worker%zu %.9g tasks%zu 1\n", worker, demand, worker, time, demand);
  });

  std::fputs("RHS\n", output);
  for (std::size_t demand = 0; demand < demands.size(); ++demand)
    std::fprintf(output, " rhs tasks%zu %lu\n", demand, demands[demand].tasks);
  std::fputs("ENDATA\n", output);
}

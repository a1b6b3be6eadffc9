#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace orrery::starpu {

/// Like tasks, and what one of them takes on each worker: infinity where it cannot run, but not everywhere.
struct Demand {
  std::string name;
  std::uint64_t tasks = 0;
  std::vector<double> times;
};

/// The least time in which the workers can do it all, if a task may be divided among them.
double divisible_bound(std::span<const Demand> demands);
/// A time that no sharing of whole tasks can beat: that of the demand which takes longest on its own.
double whole_task_bound(std::span<const Demand> demands);

}  // namespace orrery::starpu

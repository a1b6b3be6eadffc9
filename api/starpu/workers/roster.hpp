// The rank's workers, in StarPU's terms.
#pragma once

#include <starpu_worker.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string>
#include <vector>

#include <orrery/machine.hpp>

#include "runtime/base.hpp"

namespace orrery::starpu {

/// What StarPU has for each kind of worker.
struct Architecture {
  starpu_worker_archtype type;
  starpu_node_kind memory;
  unsigned where;  ///< Its bit in a codelet's mask; 0 for the kinds that Orrery lacks.
  const char* name;
  const char* variable;  ///< As in the names of environment variables.
};

std::span<const Architecture> architectures();
/// Ends the job if there is no such kind.
const Architecture& architecture(starpu_worker_archtype type);

/// None while Orrery is not running.
std::span<const Worker> all_workers();
int cpu_count();
/// Ends the job if there is no such worker.
const Worker& worker_at(int id);
starpu_worker_archtype type_of(const Worker& worker);
std::vector<int> workers_of(starpu_worker_archtype type);
std::string worker_name(int id);

/// A copy for the program to `free`.
template <class T>
T* malloc_copy(const std::vector<T>& values) {
  auto* copy = allocate_zeroed<T>(values.size() + 1);
  std::ranges::copy(values, copy);
  return copy;
}

}  // namespace orrery::starpu

#pragma once

#include <cstdlib>
#include <initializer_list>

namespace orrery::mpi {

/// The first of these variables that a launcher has set, as a number; 0 if there is none.
inline int launcher_count(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return static_cast<int>(std::strtol(value, nullptr, 10));
  }
  return 0;
}

}  // namespace orrery::mpi

#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

namespace orrery::devices {

/// The best of a few tries, since the first warms up and any may be interrupted.
template <class Work>
double shortest_seconds(Work work) {
  double best = std::numeric_limits<double>::infinity();
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count());
  }
  return std::max(best, 1e-9);
}

}  // namespace orrery::devices

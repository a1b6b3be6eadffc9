#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace orrery::core {

/// The NUMA domains of a rank's workers, numbered from 0. It is empty if they are all in one.
struct Domains {
  /// Asks for the pages of a block to be in a domain.
  using Binder = std::function<void(std::byte* block, std::size_t bytes)>;

  std::vector<Binder> binders;
  /// For each worker, of which the first `cpus` are CPU workers.
  std::vector<std::size_t> of_workers;
  std::size_t cpus = 0;
};

}  // namespace orrery::core

#pragma once

#include <algorithm>
#include <cstddef>

namespace orrery::devices {

/// One rank's part of an accelerator's free memory, within `limit`. What is left out is for the libraries'
/// kernels and workspaces, and for what the driver will not give.
constexpr std::size_t memory_budget(std::size_t free_bytes, int sharing_ranks, std::size_t limit) {
  constexpr std::size_t reserve = 512 << 20;
  const std::size_t share = free_bytes / sharing_ranks;
  return std::min(limit, share - std::min(share / 2, reserve + share / 32));
}

}  // namespace orrery::devices

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

struct starpu_data_copy_methods;

namespace orrery::starpu {

/// For an interface that can copy only between the host and a device: its data goes between the home and the
/// packed form by way of a block on the calling worker's accelerator.
struct BounceBuffer {
  enum class Way : std::uint8_t { pack, unpack };

  /// Returns false if the caller drives no accelerator, or the interface has no method for it.
  bool take(Way way) const;

  const starpu_data_copy_methods& methods;
  void* home;
  std::span<std::byte> packed;
  /// Returns an interface whose data lies in the block.
  std::function<void*(unsigned node, std::byte* block)> bind;
};

}  // namespace orrery::starpu

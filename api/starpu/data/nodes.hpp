// Memory nodes: the host is 0, then come the accelerators, then the disks.

#pragma once

#include <starpu_disk.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "device/device.hpp"

namespace orrery::starpu {

/// A buffer on the host or a disk, as the interfaces hold it.
// NOLINTNEXTLINE(performance-no-int-to-ptr)
inline void* pointer(std::uintptr_t buffer) { return reinterpret_cast<void*>(buffer); }

/// 0 while Orrery is not running.
unsigned accelerator_count();
unsigned node_count();
/// Throws UsageError if there is no such node.
void check_node(long node);

/// The engine's number for the accelerator of that node; nothing for the host or a disk.
std::optional<core::DeviceId> device_of(unsigned node);

struct Disk {
  starpu_disk_ops* ops;
  void* base;
  starpu_ssize_t capacity;
  /// Whether the engine's spill file lies there.
  bool takes_spills;
};
/// Null if the node is no disk.
const Disk* disk_of(unsigned node);
/// Registers the disk that STARPU_DISK_SWAP names, if any.
void register_swap_disk();

/// Forgets what the program had counted against each memory node in an earlier run.
void reset_accounts();

}  // namespace orrery::starpu

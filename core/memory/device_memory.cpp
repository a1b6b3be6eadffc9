#include "memory/device_memory.hpp"

namespace orrery::core {
namespace {

/// Devices have no empty blocks, so empty data gets an address that is never used.
Pool::Source source_of(Device& device) {
  return {.allocate =
              [&device](std::size_t bytes) {
                return bytes != 0 ? device.allocate(bytes) : reinterpret_cast<std::byte*>(&device);
              },
          .free =
              [&device](std::byte* block, std::size_t bytes) {
                if (bytes != 0) device.free(block);
              }};
}

}  // namespace

DeviceMemory::DeviceMemory(Device& device, std::size_t number)
    : Residents{number, device.hardware().worker.memory},
      device_{device},
      pool_{source_of(device), budget()} {}

bool DeviceMemory::allocate(Datum& datum) {
  std::byte* block = pool_.allocate(datum.bytes);
  if (block == nullptr) {
    set_budget(used() + datum.bytes - 1);
    return false;
  }
  add(datum, block);
  datum.only_on_host.store(false, std::memory_order_relaxed);
  return true;
}

void DeviceMemory::free(Datum& datum) {
  if (replica(datum).block == nullptr) return;
  pool_.free(replica(datum).block, datum.bytes);
  remove(datum);
}

}  // namespace orrery::core

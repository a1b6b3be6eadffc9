#include "memory/memories.hpp"

namespace orrery::core {
namespace {

std::deque<MemorySpace> spaces_of(const std::vector<Device*>& devices,
                                  const std::function<void(DeviceId)>& wake) {
  std::deque<MemorySpace> spaces;
  for (Device* device : devices) spaces.emplace_back(*device, std::bind_front(wake, DeviceId{spaces.size()}));
  return spaces;
}

}  // namespace

Memories::Memories(const std::vector<Device*>& accelerators, std::optional<std::size_t> host_limit,
                   const Wakers& wake, bool is_predicted, const Domains& domains)
    : host_memory{accelerators, host_limit.value_or(SIZE_MAX), is_predicted, domains.binders},
      spaces{spaces_of(accelerators, wake.device)},
      directory{spaces, host_limit.has_value()},
      spill{host_limit ? std::make_unique<Spill>(directory, host_memory, *host_limit, wake.spiller)
                       : nullptr},
      host{directory, host_memory, spill.get(), domains} {
  while (devices.size() < spaces.size())
    devices.emplace_back(DeviceId{devices.size()}, directory, host, spill.get());
}

void Memories::enrol(Datum& datum) {
  datum.bytes = datum.layout->bytes();
  datum.copies.replicas.resize(directory.replicas_per_datum());
  datum.borrowed = datum.layout->borrowed();
  if (!datum.is_in_callers_memory()) return;
  std::byte* home = datum.layout->packed_home();
  datum.host = home;
  datum.is_write_protected = host_memory.is_predicted();
  datum.home_is_pinned = home != nullptr && host_memory.pin(home, datum.bytes);
  datum.host_home = datum.written = true;
  datum.only_on_host = true;
  datum.copies.version = datum.copies.host_version = 1;
}

void Memories::settle_on(Datum& datum, DeviceId device, std::byte* block) {
  datum.copies.home = device;
  datum.copies.version = 1;
  datum.copies.replicas[device] = {.block = block, .version = 1, .complete = true};
  datum.written = true;
}

void Memories::withdraw(Node& node) {
  if (node.leases_host) {
    const auto lock = directory.lock();
    spill->end_lease(node);
  }
  directory.withdraw(node);
}

Statistics Memories::statistics() {
  const auto lock = directory.lock();
  Statistics counted = directory.traffic();
  counted.peak_host_bytes = host_memory.peak_in_use();
  for (const MemorySpace& space : spaces) counted.device_allocations += space.pool().allocations();
  return counted;
}

}  // namespace orrery::core

#include "memory/memory_space.hpp"

#include <utility>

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

MemorySpace::MemorySpace(Device& device, std::function<void()> wake)
    : device_{device}, wake_{std::move(wake)}, pool_{source_of(device), device.hardware().worker.memory} {}

void MemorySpace::request_download(Datum& datum) {
  {
    const std::scoped_lock lock{requests_lock_};
    requests_.push_back(&datum);
    has_requests_ = true;
  }
  wake_();
}

std::vector<Datum*> MemorySpace::take_requests() {
  const std::scoped_lock lock{requests_lock_};
  has_requests_ = false;
  return std::exchange(requests_, {});
}

}  // namespace orrery::core

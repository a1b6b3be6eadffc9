#include "memory/device_memory.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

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
    : number_{number}, pool_{source_of(device), device.hardware().worker.memory}, budget_{pool_.budget()} {}

bool DeviceMemory::allocate(Datum& datum) {
  std::byte* block = pool_.allocate(datum.bytes);
  if (block == nullptr) {
    budget_ = used_ + datum.bytes - 1;
    return false;
  }
  Replica& fresh = replica(datum);
  fresh = {.block = block, .pins = fresh.pins, .slot = residents_.size()};
  residents_.push_back(&datum);
  used_ += datum.bytes;
  datum.only_on_host.store(false, std::memory_order_relaxed);
  return true;
}

void DeviceMemory::free(Datum& datum) {
  Replica& freed = replica(datum);
  if (freed.block == nullptr) return;
  pool_.free(freed.block, datum.bytes);
  used_ -= datum.bytes;
  replica(*residents_.back()).slot = freed.slot;
  residents_[freed.slot] = residents_.back();
  residents_.pop_back();
  freed = {};
}

std::vector<Datum*> DeviceMemory::choose_victims(std::size_t bytes) const {
  const auto worth_keeping = [this](Datum* datum) {
    const auto& uses = datum->copies.coming_uses;
    const std::uint64_t nearness =
        uses.empty() ? 0 : std::numeric_limits<std::uint64_t>::max() - uses.front();
    return std::tuple{nearness, is_dirty(*datum), replica(*datum).last_used};
  };
  std::vector<Datum*> candidates;
  std::ranges::copy_if(residents_, std::back_inserter(candidates),
                       [this](Datum* datum) { return replica(*datum).pins == 0; });
  std::ranges::make_heap(candidates, std::greater{}, worth_keeping);

  std::vector<Datum*> victims;
  for (std::size_t chosen = 0; chosen < bytes && !candidates.empty(); candidates.pop_back()) {
    std::ranges::pop_heap(candidates, std::greater{}, worth_keeping);
    victims.push_back(candidates.back());
    chosen += candidates.back()->bytes;
  }
  return victims;
}

}  // namespace orrery::core

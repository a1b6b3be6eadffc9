#include "memory/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include <orrery/error.hpp>

#include "support/spin_lock.hpp"

namespace orrery::core {
namespace {

constexpr std::size_t page = 4096;
constexpr std::size_t huge_page = 2 << 20;
/// Below this, a driver's own staging is as fast as a pinned copy.
constexpr std::size_t smallest_pinned = 64 << 10;

}  // namespace

HostMemory::HostMemory(std::vector<Device*> devices, std::size_t budget)
    : devices_{std::move(devices)},
      pool_{{.allocate = [this](std::size_t bytes) { return allocate_fresh(bytes); },
             .free =
                 [this](std::byte* block, std::size_t /*bytes*/) {
                   unpin(block);
                   std::free(block);
                 }},
            budget} {}

std::byte* HostMemory::allocate(std::size_t bytes) {
  std::byte* block = pool_.allocate(bytes);
  if (block == nullptr) throw Error{fmt::format("the host has no memory for {} more bytes", bytes)};
  return block;
}

std::byte* HostMemory::allocate_fresh(std::size_t bytes) {
  // Pinned blocks share no page, and large ones start on a huge page.
  const std::size_t unit = bytes >= smallest_pinned ? page : cache_line;
  const std::size_t rounded = (std::max<std::size_t>(bytes, 1) + unit - 1) / unit * unit;
  void* block = nullptr;
  if (posix_memalign(&block, bytes >= huge_page ? huge_page : unit, rounded) != 0) return nullptr;
  if (bytes >= huge_page) madvise(block, rounded, MADV_HUGEPAGE);
  pin(static_cast<std::byte*>(block), rounded);
  return static_cast<std::byte*>(block);
}

bool HostMemory::pin(std::byte* block, std::size_t bytes) {
  if (bytes < smallest_pinned) return false;
  for (Device* device : devices_) {
    if (!device->pin(block, bytes)) continue;
    const std::scoped_lock lock{mutex_};
    pinned_by_[block] = device;
    return true;
  }
  return false;
}

void HostMemory::unpin(std::byte* block) {
  std::unique_lock lock{mutex_};
  const auto entry = pinned_by_.extract(block);
  lock.unlock();
  if (entry) entry.mapped()->unpin(block);
}

}  // namespace orrery::core

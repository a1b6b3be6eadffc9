#include "memory/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include <orrery/error.hpp>

#include "support/spin_lock.hpp"

namespace orrery::core {
namespace {

constexpr std::size_t huge_page = 2 << 20;
constexpr std::size_t slab_bytes = 32 * huge_page;
/// Large blocks bypass the heap: so pinned ones share no page, and freed ones really leave the process.
constexpr std::size_t smallest_mapped = HostMemory::smallest_pinned;

std::size_t whole_pages(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return (bytes + page - 1) / page * page;
}

void unmap(std::byte* block, std::size_t bytes) {
  if (bytes != 0) munmap(block, bytes);
}

/// A block of a huge page or more starts on one.
std::byte* map(std::size_t bytes) {
  const std::size_t slack = bytes >= huge_page ? huge_page : 0;
  void* range = mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) return nullptr;
  auto* start = static_cast<std::byte*>(range);
  if (slack == 0) return start;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % huge_page;
  unmap(start, lead);
  unmap(start + lead + bytes, slack - lead);
  madvise(start + lead, bytes, MADV_HUGEPAGE);
  return start + lead;
}

std::byte* map_unreserved(std::size_t bytes) {
  void* range =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return range != MAP_FAILED ? static_cast<std::byte*>(range) : nullptr;
}

}  // namespace

HostMemory::HostMemory(std::vector<Device*> devices, std::size_t budget, bool is_predicted)
    : devices_{std::move(devices)},
      is_predicted_{is_predicted},
      is_limited_{budget != SIZE_MAX},
      pool_{{.allocate = [this](std::size_t bytes) { return allocate_fresh(bytes); },
             .free =
                 [this](std::byte* block, std::size_t bytes) {
                   unpin(block);
                   is_mapped(bytes) ? unmap_fresh(block, bytes) : std::free(block);
                 }},
            budget} {}

HostMemory::~HostMemory() {
  for (const auto& [start, pin] : std::exchange(pins_, {})) pin.device->unpin(start);
  unmap(slab_.data(), slab_.size());
}

std::byte* HostMemory::allocate(std::size_t bytes) {
  std::byte* block = pool_.allocate(bytes);
  if (block == nullptr) throw Error{fmt::format("the host has no memory for {} more bytes", bytes)};
  return block;
}

bool HostMemory::is_mapped(std::size_t bytes) const {
  return bytes >= (is_predicted_ ? whole_pages(1) : smallest_mapped);
}

std::byte* HostMemory::allocate_fresh(std::size_t bytes) {
  if (!is_mapped(bytes)) {
    auto* block =
        static_cast<std::byte*>(std::aligned_alloc(cache_line, (bytes / cache_line + 1) * cache_line));
    if (is_predicted_ && block != nullptr) std::fill_n(block, bytes, std::byte{});
    return block;
  }
  if (is_predicted_) return map_unreserved(whole_pages(bytes));
  // The unused rest of a slab's huge page is resident too, and a limit has no room for it.
  const std::size_t lead =
      is_staggered(bytes) && bytes >= huge_page ? whole_pages(1) * (large_blocks_++ % 16) : 0;
  std::byte* block = bytes < huge_page && !is_limited_ ? cut_from_slab(mapped_bytes(bytes))
                                                       : map(lead + mapped_bytes(bytes));
  if (block != nullptr) block += lead;
  if (block != nullptr) pin(block, whole_pages(bytes));
  return block;
}

bool HostMemory::is_staggered(std::size_t bytes) const {
  return !is_predicted_ && !is_limited_ && (bytes >= huge_page || whole_pages(bytes) % (huge_page / 16) == 0);
}

std::size_t HostMemory::mapped_bytes(std::size_t bytes) const {
  return whole_pages(bytes) + (is_staggered(bytes) && bytes < huge_page ? whole_pages(1) : 0);
}

void HostMemory::unmap_fresh(std::byte* block, std::size_t bytes) const {
  const std::size_t lead =
      is_staggered(bytes) && bytes >= huge_page ? reinterpret_cast<std::uintptr_t>(block) % huge_page : 0;
  unmap(block - lead, lead + mapped_bytes(bytes));
}

std::byte* HostMemory::cut_from_slab(std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  if (slab_.size() < bytes) {
    unmap(slab_.data(), slab_.size());
    std::byte* fresh = map(slab_bytes);
    slab_ = {fresh, fresh != nullptr ? slab_bytes : 0};
    if (fresh == nullptr) return map(bytes);
  }
  return std::exchange(slab_, slab_.subspan(bytes)).data();
}

HostMemory::Pins::iterator HostMemory::pin_around(std::byte* address) {
  const auto next = pins_.upper_bound(address);
  return next != pins_.begin() && address < std::prev(next)->second.end ? std::prev(next) : pins_.end();
}

bool HostMemory::pin(std::byte* block, std::size_t bytes) {
  if (devices_.empty()) return false;
  std::unique_lock lock{mutex_};
  if (const auto around = pin_around(block); around != pins_.end()) {
    const bool is_within = block + bytes <= around->second.end;
    if (is_within) ++around->second.users;
    return is_within;
  }
  lock.unlock();
  if (bytes < smallest_pinned) return false;
  for (Device* device : devices_) {
    if (!device->pin(block, bytes)) continue;
    lock.lock();
    pins_.emplace(block, Pin{block + bytes, device});
    return true;
  }
  return false;
}

bool HostMemory::is_pinned(std::byte* block, std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  const auto around = pin_around(block);
  return around != pins_.end() && block + bytes <= around->second.end;
}

void HostMemory::unpin(std::byte* block) {
  std::unique_lock lock{mutex_};
  const auto around = pin_around(block);
  if (around == pins_.end() || --around->second.users != 0) return;
  const auto entry = pins_.extract(around);
  lock.unlock();
  entry.mapped().device->unpin(entry.key());
}

}  // namespace orrery::core

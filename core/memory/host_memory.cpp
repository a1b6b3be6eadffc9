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
/// A page and a good half: see `is_staggered`.
constexpr std::size_t stagger = 4096 + 2304;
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

HostMemory::HostMemory(std::vector<Device*> devices, std::size_t budget, bool is_predicted,
                       std::vector<Domains::Binder> domains)
    : devices_{std::move(devices)}, is_predicted_{is_predicted}, is_limited_{budget != SIZE_MAX} {
  if (!is_limited_) domains_ = std::move(domains);
  slabs_.resize(std::max<std::size_t>(domains_.size(), 1));
  const auto free_fresh = [this](std::byte* block, std::size_t bytes) {
    unpin(block);
    is_mapped(bytes) ? unmap_fresh(block, bytes) : std::free(block);
  };
  for (std::size_t domain = 0; domain < slabs_.size(); ++domain) {
    pools_.emplace_back(
        Pool::Source{[this, domain](std::size_t bytes) { return allocate_fresh(bytes, domain); }, free_fresh},
        budget);
  }
}

HostMemory::~HostMemory() {
  for (const auto& [start, pin] : std::exchange(pins_, {})) pin.device->unpin(start);
  for (const std::span<std::byte> slab : slabs_) unmap(slab.data(), slab.size());
}

std::size_t HostMemory::in_use() const {
  std::size_t bytes = shared_ ? shared_->in_use() : 0;
  for (const Pool& pool : pools_) bytes += pool.in_use();
  return bytes;
}

void HostMemory::start_sharing() {
  if (shared_ || is_predicted_ || is_limited_) return;
  shared_ = std::make_unique<SharedHeap>(SharedHeap::Pinning{std::bind_front(&HostMemory::pin, this),
                                                             std::bind_front(&HostMemory::unpin, this)});
}

std::byte* HostMemory::allocate(std::size_t bytes, std::size_t domain, bool is_for_neighbours) {
  const bool may_share = shared_ && is_for_neighbours && bytes >= smallest_shared;
  std::byte* block = may_share ? shared_->allocate(bytes) : nullptr;
  if (block == nullptr) block = pools_[domain].allocate(bytes);
  if (block == nullptr) throw Error{fmt::format("the host has no memory for {} more bytes", bytes)};
  if (pools_.size() > 1 || (shared_ && shared_->committed() != 0)) balance();
  return block;
}

void HostMemory::balance() {
  constexpr std::size_t slack = 16 << 20;
  if (shared_) shared_->reclaim();
  const std::size_t used = in_use();
  for (std::size_t peak = peak_of_all_; peak < used && !peak_of_all_.compare_exchange_weak(peak, used);) {
  }
  const auto held = [this] {
    std::size_t bytes = shared_ ? shared_->committed() : 0;
    for (const Pool& pool : pools_) bytes += pool.in_use() + pool.kept();
    return bytes;
  };
  const std::size_t limit = peak_in_use() + peak_in_use() / 4 + slack;
  // One live block keeps a whole slab, so the last trim may have stopped above the limit.
  if (held() <= std::max(limit, held_after_trim_.load())) return;
  if (shared_) shared_->trim();
  for (Pool& pool : pools_) {
    const std::size_t excess = std::max(held(), limit) - limit;
    pool.trim(std::max(pool.kept(), excess) - excess);
  }
  held_after_trim_ = held();
}

void HostMemory::free(std::byte* block, std::size_t bytes, std::size_t domain) {
  if (!shared_ || bytes < smallest_shared || !shared_->release(block)) pools_[domain].free(block, bytes);
}

void HostMemory::release_unused() {
  if (shared_) shared_->release_unused();
  for (Pool& pool : pools_) pool.trim(0);
  held_after_trim_ = 0;
}

bool HostMemory::is_mapped(std::size_t bytes) const {
  return bytes >= (is_predicted_ ? whole_pages(1) : smallest_mapped);
}

std::byte* HostMemory::allocate_fresh(std::size_t bytes, std::size_t domain) {
  if (!is_mapped(bytes)) {
    auto* block =
        static_cast<std::byte*>(std::aligned_alloc(cache_line, (bytes / cache_line + 1) * cache_line));
    if (is_predicted_ && block != nullptr) std::fill_n(block, bytes, std::byte{});
    return block;
  }
  if (is_predicted_) return map_unreserved(whole_pages(bytes));
  // The unused rest of a slab's huge page is resident too, and a limit has no room for it.
  const std::size_t lead = is_staggered(bytes) && bytes >= huge_page ? stagger * (large_blocks_++ % 16) : 0;
  const std::size_t range = whole_pages(lead) + mapped_bytes(bytes);
  std::byte* block = bytes < huge_page && !is_limited_ ? cut_from_slab(range, slabs_[domain]) : map(range);
  if (block == nullptr) return nullptr;
  if (!domains_.empty()) domains_[domain](block, range);
  // A driver would take the page faults under a lock of its own, and so for one thread at a time.
  if (!devices_.empty()) {
    const std::size_t page = whole_pages(1);
    for (std::size_t at = 0; at < range; at += page) block[at] = std::byte{};
  }
  pin(block + lead, whole_pages(bytes));
  return block + lead;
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
  unmap(block - lead, whole_pages(lead) + mapped_bytes(bytes));
}

std::byte* HostMemory::cut_from_slab(std::size_t bytes, std::span<std::byte>& slab) {
  const std::scoped_lock lock{mutex_};
  if (slab.size() < bytes) {
    unmap(slab.data(), slab.size());
    std::byte* fresh = map(slab_bytes);
    slab = {fresh, fresh != nullptr ? slab_bytes : 0};
    if (fresh == nullptr) return map(bytes);
  }
  return std::exchange(slab, slab.subspan(bytes)).data();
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

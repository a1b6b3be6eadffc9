#include "memory/shared_heap.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "support/spin_lock.hpp"

namespace orrery::core {
namespace {

/// Each slab takes a descriptor, so they grow. One live block keeps a whole slab, so they stop growing.
constexpr std::size_t smallest_slab = 16 << 20;
constexpr std::size_t largest_slab = 256 << 20;
/// The first block of a slab then takes a whole one.
constexpr std::size_t smallest_in_huge_pages = 256 << 10;
/// An allocation looks at so many of the blocks that are away. Few of them can then be free unnoticed.
constexpr std::size_t looks_for_an_allocation = 16;
/// With more sizes than this, empty slabs are given up for the sake of their descriptors.
constexpr std::size_t most_idle_sizes = 32;

}  // namespace

SharedHeap::Slab::Slab(std::unique_ptr<SharedFile> mapped, std::size_t block_stride, bool is_created_here)
    : file{std::move(mapped)},
      stride{block_stride},
      is_own{is_created_here},
      blocks(file->address().bytes / (stride + cache_line)),
      free(is_own ? blocks.size() : 0) {
  std::iota(free.rbegin(), free.rend(), 0);
}

std::atomic_ref<std::uint32_t> SharedHeap::Slab::holders(std::size_t number) const {
  return std::atomic_ref{*reinterpret_cast<std::uint32_t*>(block(blocks.size()) + number * cache_line)};
}

SharedHeap::~SharedHeap() {
  // Other ranks may still be reading this one's blocks, so no file is truncated.
  for (const auto& [start, slab] : slabs_) slab->is_own = false;
  dispose_of(remove_if([](const Slab&) { return true; }));
}

SharedHeap::Place SharedHeap::find(const std::byte* block) const {
  const auto next = slabs_.upper_bound(block);
  if (next == slabs_.begin()) return {};
  Slab& slab = *std::prev(next)->second;
  if (block >= slab.block(slab.blocks.size())) return {};
  return {&slab, static_cast<std::size_t>(block - slab.block(0)) / slab.stride};
}

SharedHeap::Slab& SharedHeap::add(std::unique_ptr<Slab> slab) {
  Slab& added = *slab;
  by_token_[added.file->address().token] = &added;
  slabs_[added.block(0)] = std::move(slab);
  return added;
}

SharedHeap::Slab* SharedHeap::slab_with_room(std::size_t stride) {
  std::size_t bytes_so_far = 0;
  if (const auto alike = own_.find(stride); alike != own_.end()) {
    for (Slab* slab : alike->second) {
      if (!slab->free.empty()) return slab;
      bytes_so_far += slab->file->address().bytes;
    }
  }
  const std::size_t count =
      std::max<std::size_t>(std::clamp(bytes_so_far, smallest_slab, largest_slab) / stride, 1);
  auto file = SharedFile::create(count * (stride + cache_line));
  if (!file || !file->commit({file->data() + count * stride, count * cache_line})) return nullptr;
  return own_[stride].emplace_back(&add(std::make_unique<Slab>(std::move(file), stride, true)));
}

std::byte* SharedHeap::allocate(std::size_t bytes) {
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t stride = (bytes + page - 1) / page * page;
  std::unique_lock lock{mutex_};
  reclaim_some(looks_for_an_allocation);
  Slab* slab = slab_with_room(stride);
  if (slab == nullptr) return nullptr;
  const Place place{slab, slab->free.back()};
  slab->free.pop_back();
  slab->holders(place.number).store(1, std::memory_order_relaxed);
  place.block().holds = 1;
  in_use_ += stride;
  std::byte* block = slab->block(place.number);
  if (place.block().is_committed) return block;

  const Retired surplus = own_.size() > most_idle_sizes ? remove_empty() : Retired{};
  lock.unlock();
  dispose_of(surplus);
  if (stride >= smallest_in_huge_pages) slab->file->use_huge_pages({block, stride});
  if (!slab->file->commit({block, stride})) return release(block), nullptr;
  pin(block);
  lock.lock();
  place.block().is_committed = true;
  committed_ += stride;
  return block;
}

bool SharedHeap::release(std::byte* block) {
  const std::scoped_lock lock{mutex_};
  const Place place = find(block);
  if (place.slab == nullptr) return false;
  --place.block().holds;
  const bool was_last = place.slab->holders(place.number).fetch_sub(1, std::memory_order_acq_rel) == 1;
  if (!place.slab->is_own || place.block().is_away) return true;
  place.block().is_away = !was_last;
  was_last ? make_free(place) : away_.push_back(place);
  return true;
}

void SharedHeap::make_free(Place place) {
  place.block().is_away = false;
  place.slab->free.push_back(place.number);
  in_use_ -= place.slab->stride;
}

void SharedHeap::reclaim_some(std::size_t most) {
  for (std::size_t looks = std::min(away_.size(), most); looks != 0; --looks) {
    const Place place = away_.front();
    away_.pop_front();
    place.slab->holders(place.number).load(std::memory_order_acquire) == 0 ? make_free(place)
                                                                           : away_.push_back(place);
  }
}

bool SharedHeap::has_one_holder(std::byte* block) {
  const std::scoped_lock lock{mutex_};
  const Place place = find(block);
  return place.slab->holders(place.number).load(std::memory_order_acquire) == 1;
}

void SharedHeap::pin(std::byte* block) {
  std::unique_lock lock{mutex_};
  const Place place = find(block);
  if (place.slab == nullptr || place.block().pin != Block::Pin::untried) return;
  place.block().pin = Block::Pin::refused;
  lock.unlock();
  if (!pinning_.pin(block, place.slab->stride)) return;
  lock.lock();
  place.block().pin = Block::Pin::held;
}

std::optional<SharedHeap::Offer> SharedHeap::lend(std::byte* block, int rank) {
  const std::scoped_lock lock{mutex_};
  const auto [slab, number] = find(block);
  if (slab == nullptr) return std::nullopt;
  slab->holders(number).fetch_add(1, std::memory_order_relaxed);
  return Offer{{slab->file->address(), slab->stride, number}, slab->mapped_by.contains(rank)};
}

void SharedHeap::settle_offer(std::byte* block, int rank, bool is_taken) {
  const std::scoped_lock lock{mutex_};
  const auto [slab, number] = find(block);
  if (is_taken) {
    slab->mapped_by.insert(rank);
  } else {
    slab->holders(number).fetch_sub(1, std::memory_order_relaxed);
  }
}

std::byte* SharedHeap::take(const Lease& lease) {
  std::unique_lock lock{mutex_};
  Retired withdrawn;
  const auto known = by_token_.find(lease.slab.token);
  Slab* slab = known != by_token_.end() ? known->second : nullptr;
  if (slab == nullptr) {
    auto file = SharedFile::open(lease.slab);
    if (!file) return nullptr;
    if (mapped_ >= next_sweep_) {
      withdrawn = remove_withdrawn();
      next_sweep_ = mapped_ + mapped_ / 2 + smallest_slab;
    }
    mapped_ += lease.slab.bytes;
    slab = &add(std::make_unique<Slab>(std::move(file), lease.stride, false));
  }
  ++slab->blocks.at(lease.number).holds;
  lock.unlock();
  dispose_of(withdrawn);
  return slab->block(lease.number);
}

void SharedHeap::reclaim() {
  const std::scoped_lock lock{mutex_};
  reclaim_some(looks_for_an_allocation);
}

void SharedHeap::trim() {
  std::unique_lock lock{mutex_};
  const Retired empty = remove_empty();
  lock.unlock();
  dispose_of(empty);
}

void SharedHeap::release_unused() {
  std::unique_lock lock{mutex_};
  reclaim_some(away_.size());
  const Retired withdrawn = remove_withdrawn();
  lock.unlock();
  dispose_of(withdrawn);
  trim();
}

SharedHeap::Retired SharedHeap::remove_withdrawn() {
  return remove_if([](const Slab& slab) {
    return !slab.is_own && std::ranges::none_of(slab.blocks, &Block::holds) && slab.file->is_withdrawn();
  });
}

SharedHeap::Retired SharedHeap::remove_empty() {
  return remove_if([](const Slab& slab) { return slab.is_own && slab.free.size() == slab.blocks.size(); });
}

SharedHeap::Retired SharedHeap::remove_if(const std::function<bool(const Slab&)>& is_unwanted) {
  Retired removed;
  for (auto entry = slabs_.begin(); entry != slabs_.end();) {
    const auto current = entry++;
    if (is_unwanted(*current->second)) removed.push_back(std::move(slabs_.extract(current).mapped()));
  }
  for (const auto& slab : removed) {
    by_token_.erase(slab->file->address().token);
    if (slab->is_own) {
      committed_ -= slab->stride * std::ranges::count_if(slab->blocks, &Block::is_committed);
      std::erase(own_[slab->stride], slab.get());
      if (own_[slab->stride].empty()) own_.erase(slab->stride);
    } else {
      mapped_ -= slab->file->address().bytes;
    }
  }
  return removed;
}

void SharedHeap::dispose_of(const Retired& slabs) const {
  for (const auto& slab : slabs) {
    for (std::size_t number = 0; number < slab->blocks.size(); ++number) {
      if (slab->blocks[number].pin == Block::Pin::held) pinning_.unpin(slab->block(number));
    }
    if (slab->is_own) slab->file->truncate();
  }
}

}  // namespace orrery::core

#include "memory/pool.hpp"

#include <algorithm>

namespace orrery::core {

Pool::~Pool() {
  while (!kept_.empty()) {
    const auto entry = kept_.extract(kept_.begin());
    for (std::byte* block : entry.mapped()) source_.free(block, entry.key());
  }
}

std::byte* Pool::allocate(std::size_t bytes) {
  std::unique_lock lock{mutex_};

  in_use_ += bytes;

  std::byte* block = nullptr;
  if (const auto found = kept_.find(bytes); found != kept_.end()) {
    block = found->second.back();
    found->second.pop_back();
    if (found->second.empty()) kept_.erase(found);
    kept_bytes_ -= bytes;
  } else {
    // Blocks of sizes that nobody asks for any more may add a quarter to the peak, and no more.
    const std::size_t peak = std::max(peak_, in_use_);
    const std::size_t may_keep = std::max(in_use_, std::min(budget_, peak + peak / 4)) - in_use_;
    lock.unlock();
    trim(may_keep);
    block = source_.allocate(bytes);
    if (block == nullptr) {
      trim(0);
      block = source_.allocate(bytes);
    }
    lock.lock();
    if (block == nullptr) in_use_ -= bytes;
    if (block != nullptr) ++allocations_;
  }
  peak_ = std::max(peak_, in_use_);
  return block;
}

void Pool::free(std::byte* block, std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  kept_[bytes].push_back(block);
  kept_bytes_ += bytes;
  in_use_ -= bytes;
}

void Pool::set_budget(std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  budget_ = bytes;
}

void Pool::trim(std::size_t limit) {
  std::unique_lock lock{mutex_};
  while (kept_bytes_ > limit) {
    const auto largest = std::prev(kept_.end());
    const std::size_t bytes = largest->first;
    std::byte* block = largest->second.back();
    largest->second.pop_back();
    if (largest->second.empty()) kept_.erase(largest);
    kept_bytes_ -= bytes;
    lock.unlock();
    source_.free(block, bytes);
    lock.lock();
  }
}

std::uint64_t Pool::allocations() const {
  const std::scoped_lock lock{mutex_};
  return allocations_;
}

std::size_t Pool::kept() const {
  const std::scoped_lock lock{mutex_};
  return kept_bytes_;
}

std::size_t Pool::in_use() const {
  const std::scoped_lock lock{mutex_};
  return in_use_;
}

std::size_t Pool::peak_in_use() const {
  const std::scoped_lock lock{mutex_};
  return peak_;
}

}  // namespace orrery::core

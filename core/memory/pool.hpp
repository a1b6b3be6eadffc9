#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace orrery::core {

/// The blocks of one memory. Freed blocks are kept by size, since allocating and pinning
/// cost more than a copy, and freeing may stall a device. Any thread may call it.
class Pool {
 public:
  struct Source {
    std::function<std::byte*(std::size_t bytes)> allocate;  ///< Null when it has no more.
    std::function<void(std::byte* block, std::size_t bytes)> free;
  };

  Pool(Source source, std::size_t budget) : source_{std::move(source)}, budget_{budget} {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  /// Null if the source has no more. Kept blocks are given up as far as needed to stay within the budget; to
  /// keep those in use within it is the caller's job.
  std::byte* allocate(std::size_t bytes);
  /// Never calls the source.
  void free(std::byte* block, std::size_t bytes);

  /// Takes effect at the next allocation from the source.
  void set_budget(std::size_t bytes);

  std::size_t in_use() const;
  std::size_t peak_in_use() const;
  /// How many blocks have come from the source.
  std::uint64_t allocations() const;

  std::size_t kept() const;
  /// Returns kept blocks to the source until at most `limit` bytes of them remain.
  void trim(std::size_t limit);

 private:
  Source source_;
  std::size_t budget_;
  mutable std::mutex mutex_;
  std::size_t in_use_ = 0;
  std::size_t peak_ = 0;
  std::uint64_t allocations_ = 0;
  std::size_t kept_bytes_ = 0;
  std::map<std::size_t, std::vector<std::byte*>> kept_;
};

}  // namespace orrery::core

#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "memory/shared_file.hpp"

namespace orrery::core {

/// Blocks that the ranks of one host pass to each other without copying them.
///
/// A block counts its *holders* in shared memory, so giving one up takes no message. A holder may add another
/// by sending it a `Lease`. While there are several, none may write the block. It returns to the rank that
/// allocated it once there are none. Any thread may call the heap.
class SharedHeap {
 public:
  /// Blocks of one size lie together in a *slab*, which is one shared file.
  struct Lease {
    SharedFile::Address slab;
    std::uint64_t stride;
    std::uint64_t number;
  };
  /// For accelerators. `pin` returns whether `unpin` must follow.
  struct Pinning {
    std::function<bool(std::byte* block, std::size_t bytes)> pin;
    std::function<void(std::byte* block)> unpin;
  };

  explicit SharedHeap(Pinning pinning) : pinning_{std::move(pinning)} {}
  SharedHeap(const SharedHeap&) = delete;
  SharedHeap& operator=(const SharedHeap&) = delete;
  ~SharedHeap();

  /// The caller is the block's only holder. Null if shared memory is short or forbidden.
  std::byte* allocate(std::size_t bytes);
  /// Ends one hold. Returns false if the block is not a shared one.
  bool release(std::byte* block);
  bool has_one_holder(std::byte* block);
  /// Pins a shared block, at most once while its slab lives. It does nothing to any other.
  void pin(std::byte* block);

  struct Offer {
    Lease lease;
    /// That rank is known to have mapped the slab, so it cannot refuse the lease.
    bool is_mapped_there;
  };
  /// Adds a hold for that rank. Nothing if the block is not shared.
  std::optional<Offer> lend(std::byte* block, int rank);
  /// That rank has answered an offer of a block that this one still holds.
  void settle_offer(std::byte* block, int rank, bool is_taken);
  /// Takes over the hold that the lease stands for. Null if the slab cannot be mapped.
  std::byte* take(const Lease& lease);

  /// In the blocks that this rank has allocated, and that have not returned.
  std::size_t in_use() const { return in_use_; }
  /// Those and the free ones that have memory.
  std::size_t committed() const { return committed_; }
  /// Notices some of the blocks that other ranks have given up. Each allocation does that too.
  void reclaim();
  /// Frees the slabs that have no block in use.
  void trim();
  /// Notices all the blocks that other ranks have given up, and trims. It also unmaps the other ranks' slabs
  /// that those have withdrawn.
  void release_unused();

 private:
  struct Block {
    /// On this rank.
    int holds = 0;
    bool is_committed = false;
    /// This rank has allocated it, and is waiting for the other holders to give it up.
    bool is_away = false;
    enum class Pin : std::uint8_t { untried, refused, held } pin = Pin::untried;
  };
  struct Slab {
    Slab(std::unique_ptr<SharedFile> mapped, std::size_t block_stride, bool is_created_here);

    std::byte* block(std::size_t number) const { return file->data() + number * stride; }
    /// The counts lie after the blocks.
    std::atomic_ref<std::uint32_t> holders(std::size_t number) const;

    std::unique_ptr<SharedFile> file;
    std::size_t stride;
    bool is_own;
    std::vector<Block> blocks;
    /// The one to use next is last.
    std::vector<std::size_t> free;
    std::set<int> mapped_by;
  };
  struct Place {
    Slab* slab = nullptr;
    std::size_t number = 0;

    Block& block() const { return slab->blocks[number]; }
  };
  using Retired = std::vector<std::unique_ptr<Slab>>;

  // Under the mutex.
  Place find(const std::byte* block) const;
  Slab* slab_with_room(std::size_t stride);
  Slab& add(std::unique_ptr<Slab> slab);
  void make_free(Place place);
  void reclaim_some(std::size_t most);
  Retired remove_if(const std::function<bool(const Slab&)>& is_unwanted);
  Retired remove_empty();
  Retired remove_withdrawn();

  /// Not under the mutex, since it may be slow.
  void dispose_of(const Retired& slabs) const;

  Pinning pinning_;
  std::mutex mutex_;
  std::map<const std::byte*, std::unique_ptr<Slab>> slabs_;
  std::unordered_map<std::uint64_t, Slab*> by_token_;
  /// This rank's own, by stride, the oldest first.
  std::map<std::size_t, std::vector<Slab*>> own_;
  std::deque<Place> away_;
  std::atomic<std::size_t> in_use_{0};
  std::atomic<std::size_t> committed_{0};
  /// Of the other ranks' slabs, and the sum at which those that have been withdrawn are next looked for.
  std::size_t mapped_ = 0;
  std::size_t next_sweep_ = 0;
};

}  // namespace orrery::core

#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

#include "data/datum.hpp"
#include "ownership/copy_budget.hpp"
#include "ownership/remote_cache.hpp"
#include "ownership/steps.hpp"

namespace orrery::mpi {

/// The bounds on one rank's copies. Directory entries share them, since handles may outlive the runtime.
struct CopyBounds {
  CopyBudget budget;
  RemoteCache cache;
};

struct TransferCounts {
  std::uint32_t sent = 0;
  std::uint32_t received = 0;
};

/// What one rank knows of a distributed handle. It changes only at submission, by rules that both ends of a
/// transfer apply alike, so they agree with no message.
struct DirectoryEntry : core::Extension {
  struct Peer {
    /// On the owner: that rank has the current version.
    bool holds = false;
    /// And the program has asked for that copy, so the cache leaves it alone.
    bool keeps = false;
    TransferCounts counts;
  };

  DirectoryEntry(HandleId handle, Rank this_rank, Rank first_owner, std::size_t size,
                 std::shared_ptr<CopyBounds> shared)
      : id{handle}, rank{this_rank}, owner{first_owner}, bytes{size}, bounds{std::move(shared)} {}

  /// The last handle has gone, and the step that deletes the data comes next.
  virtual void on_drop(Steps& steps, core::Datum& datum);
  bool is_copy() const override { return owner >= 0 && rank != owner; }
  /// Off the owner: gives up the copy, if there is one. Unless it is tiny, it is freed after its readers.
  void drop_copy(Steps& steps, core::Datum& datum, std::source_location site);
  /// The contents here are outdated. Returns whether they may be freed.
  virtual bool give_up_contents() { return true; }
  /// No rank counts as having a copy any more, but the contents stay.
  void forget_copies();

  bool is_here() const { return rank == owner || has_copy; }
  /// Whether this rank has the only copy, so that it may write it without telling the others.
  bool is_only_here() const {
    return rank == owner && std::ranges::none_of(peers, [](const auto& peer) { return peer.second.holds; });
  }

  /// It stands for the owner, and for all that this rank knows of the copies.
  std::uint64_t fingerprint() const;

  HandleId id;
  Rank rank;
  Rank owner;
  std::size_t bytes;
  const WireForm* form = nullptr;
  /// Alike on all ranks. The cache does not count such copies, and never drops them.
  bool has_copies_in_programs_memory = false;
  /// Alike on all ranks. If false, `bytes` may differ among them.
  bool has_one_size = true;
  /// Off the owner: this rank has the current version.
  bool has_copy = false;
  bool keeps_copy = false;
  /// The program is about to submit a task that uses it here, so the contents stay even if the copy is
  /// evicted.
  bool awaits_task = false;
  /// The rank whose memory the data was borrowed from, if no other rank has lent any.
  std::optional<Rank> lender;
  /// Made on first use.
  std::map<int, Peer> peers;
  std::shared_ptr<CopyBounds> bounds;
};

/// Null for a rank-local handle.
inline DirectoryEntry* directory_entry_of(const core::Datum& datum) {
  return datum.has_owner ? static_cast<DirectoryEntry*>(datum.extension.get()) : nullptr;
}

}  // namespace orrery::mpi

#pragma once

#include <cstdint>
#include <optional>

namespace orrery {

/// Identifies a set of distributed handles that are named by an index instead of by their order of creation.
/// Each rank may therefore create only the handles that it needs, in any order. `Runtime::new_collection`
/// makes one.
enum class Collection : std::uint64_t {};

/// Says where the data of a new handle lives, for `Runtime::create` and `Runtime::borrow`.
struct Placement {
  /// The rank that keeps the data. With an owner the handle is distributed, and without one it is rank-local.
  /// All ranks must create their distributed handles in the same order, except those that are in a
  /// collection.
  std::optional<int> owner;
  /// The collection that a distributed handle belongs to. It is ignored if there is no owner.
  std::optional<Collection> collection;
  /// Names the data within its collection. A rank may use an index a second time only if that data has never
  /// been on the rank.
  std::int64_t index = 0;
  /// Whether `Runtime::wait` brings the data back to host memory, as it always does for borrowed data.
  bool host_home = false;
  /// Whether only the owner lends memory to `Runtime::borrow`. The other ranks then supply only the sizes of
  /// the view, and the runtime allocates their copies. All ranks must give the same value.
  bool only_owner_lends = false;
};

/// What `Runtime::rebalance` has found and done. It is the same on every rank.
struct Rebalancing {
  /// The measured work of the busiest rank over the mean, each for a core. It is 1 if nothing was measured.
  double imbalance_before = 1;
  /// What the same work would give with the owners that the handles have now.
  double imbalance_after = 1;
  /// The number of handles that have changed their owner.
  std::int64_t moved = 0;
};

}  // namespace orrery

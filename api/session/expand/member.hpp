#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <vector>

#include <orrery/split.hpp>

#include "data/box.hpp"
#include "expand/reduction.hpp"

namespace orrery::api {

class PartitionTree;
struct Partition;

struct Member;

/// A box that a member shows. Past the ends of a periodic axis, the member's own indexes are not the whole's.
struct Window {
  Box box;
  /// Where the member's storage lies, if `box` is to be in its place there.
  Box frame;
};

/// Carries halos from a part on another rank, in one message. It is kept from step to step.
struct Parcel {
  Member* from;
  /// They have equal extents, and lie one after another along the parcel's last axis.
  std::vector<Box> boxes;
  Datum* datum;
  /// The `written_at` of `from` when it was last filled, and whether those contents have been used.
  std::uint64_t packed_at = 0;
  bool is_taken = false;
};

struct BoxCopy {
  Member* from;
  /// Each is in the indexes of its own member's storage.
  Box source;
  Box target;
};

/// What brings a member up to date.
struct UpdatePlan {
  std::vector<BoxCopy> copies;
  /// Boxes whose last writer was discarded, in the indexes of the member's storage.
  std::vector<Box> holes;
  bool replaces_all = true;
  /// All that it follows from: the members that have written since, the newest first, and whether they have
  /// discarded.
  std::vector<std::pair<Member*, bool>> writers;

  bool is_empty() const { return copies.empty() && holes.empty(); }
};

/// A handle, or a part of one at any depth. Its boxes are in the indexes of the whole handle.
struct Member : core::PartitionEntry {
  PartitionTree* tree;
  Datum* datum;
  /// Null for the root.
  Partition* partition;
  /// For each axis.
  std::vector<Cut> cuts;
  /// What it shows, and what it writes: the former without the halos.
  Box box;
  Box own;
  bool has_corners = true;
  /// The entries of `box` that are kept up to date. None is empty.
  std::vector<Window> windows;
  /// Only while the partition tree keeps both this member and their senders.
  std::vector<Parcel> parcels;
  /// On the partition tree's clock; 0 is never.
  std::uint64_t written_at = 0;
  std::uint64_t updated_at = 0;
  bool has_contents = false;
  /// Its last write was a discard, so there is nothing to copy from it.
  bool is_discarded = false;
  /// The members whose windows meet this one's.
  std::vector<Member*> neighbours;
  /// Each step of a time loop needs the same. It is forgotten when the member gains a neighbour.
  std::optional<UpdatePlan> last_update;
  std::optional<Reduction> reduction;
  std::list<Partition> splits;

  bool overlaps(const Member& other) const {
    return this == &other || (tree == other.tree && own.meets(other.own));
  }
};

/// Null unless the data has parts, is one, or has been reduced into.
inline Member* member_if_any(const Datum& datum) { return static_cast<Member*>(datum.member.load()); }

/// The parts of one split.
struct Partition {
  /// Equal keys give equal parts.
  struct Key {
    /// One for each axis. Those that are cut have their `sizes` worked out.
    std::vector<std::optional<AxisSplit>> axes;
    bool corners;
    std::vector<int> owners;

    bool operator==(const Key&) const = default;
  };

  Member* parent;
  Key key;
  /// Filled once, so the members never move.
  std::vector<Member> parts;
  /// The calls of `split` whose parts the program still has.
  std::size_t references = 0;
  /// While the partition tree keeps the split, when it was last asked for or written; otherwise 0.
  std::uint64_t kept_at = 0;
};

/// Visits the parts of the split and of all splits below it.
template <class Visit>
void for_each_part(Partition& partition, const Visit& visit) {
  for (Member& part : partition.parts) {
    visit(part);
    for (Partition& child : part.splits) for_each_part(child, visit);
  }
}

}  // namespace orrery::api

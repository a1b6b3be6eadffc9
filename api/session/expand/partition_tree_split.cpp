// How a partition tree gains and loses parts.

#include <algorithm>
#include <utility>

#include "data/datum.hpp"
#include "expand/geometry.hpp"
#include "expand/halos.hpp"
#include "expand/partition_tree.hpp"
#include "support/assert.hpp"

namespace orrery::api {
namespace {

/// Of each member. A loop may go round so many, asking for each anew, and still reuse their parts.
constexpr std::size_t most_kept_splits = 4;

}  // namespace

PartitionTree::PartitionTree(Datum& root)
    : root_{.tree = this,
            .datum = &root,
            .box = Box::of(root.layout->extents()),
            .own = Box::of(root.layout->extents()),
            .written_at = 1,
            .updated_at = 1,
            .has_contents = true} {
  root.member = &root_;
  if (!root_.box.is_empty()) root_.windows.push_back({root_.box, root_.box});
}

void PartitionTree::dissolve(Batch& batch) {
  for (const Member* member : reducing_) member->reduction->delete_accumulators(batch);
  root_.datum->member = nullptr;
  for (Partition& partition : root_.splits) {
    for_each_part(partition, [&](const Member& part) {
      for (const Parcel& parcel : part.parcels) batch.add_deletion(*parcel.datum);
      batch.add_deletion(*part.datum);
    });
  }
}

Partition& PartitionTree::split(const Cause& cause, Member& parent, const Split& how) {
  return split(cause, parent, key_of(how, parent.own.extents(), root_.box.high));
}

Partition& PartitionTree::split(const Cause& cause, Member& parent, Partition::Key key) {
  for (const int owner : key.owners) cause.data.checked_rank(owner);
  const auto known = std::ranges::find_if(
      parent.splits, [&](const Partition& other) { return other.kept_at != 0 && other.key == key; });
  const bool is_new = known == parent.splits.end();
  if (is_new) make_room_for_split(cause, parent);
  Partition& partition = is_new ? add_split(cause.data, parent, std::move(key)) : *known;
  keep(&partition);
  ++partition.references;
  return partition;
}

Partition& PartitionTree::add_split(DataFactory& data, Member& parent, Partition::Key key) {
  Partition& partition = parent.splits.emplace_back(Partition{&parent, std::move(key)});
  const std::vector<int>& owners = partition.key.owners;
  has_distributed_parts_ |= !owners.empty();
  partition.parts = lay_out_parts(partition.key, parent, root_.box.high);
  for (std::size_t number = 0; Member & part : partition.parts) {
    const auto owner = owners.empty() ? DataFactory::owner(*parent.datum) : owners[number++ % owners.size()];
    const detail::Extents extents = part.box.extents();
    part.tree = this;
    part.partition = &partition;
    part.datum = &data.create_like(*parent.datum, owner, &extents);
    part.datum->name.made_at = root_.datum->name.made_at;
    part.datum->unused_boxes = unused_boxes(part);
    // Of a part with halos, only parcels travel. Private memory has larger pages.
    part.datum->is_for_neighbours &= part.box == part.own;
    part.datum->member = &part;
  }

  const auto link = [&](Member& member) {
    for (Member* part : parts_meeting(partition, member, root_.box.high)) {
      if (member.partition == &partition && part <= &member) continue;
      member.last_update.reset();
      member.neighbours.push_back(part);
      part->neighbours.push_back(&member);
    }
  };
  link(root_);
  for (Partition& any : root_.splits) for_each_part(any, link);
  return partition;
}

Partition* PartitionTree::split_as_lately(const Cause& cause, Member& parent) {
  const auto latest = std::ranges::max_element(parent.splits, {}, &Partition::kept_at);
  return latest != parent.splits.end() && latest->kept_at != 0 ? &split(cause, parent, latest->key) : nullptr;
}

void PartitionTree::keep(Partition* partition) {
  for (; partition != nullptr; partition = partition->parent->partition) partition->kept_at = ++splits_used_;
}

void PartitionTree::make_room_for_split(const Cause& cause, Member& parent) {
  std::vector<Partition*> kept;
  for (Partition& partition : parent.splits) {
    if (partition.kept_at != 0) kept.push_back(&partition);
  }
  if (kept.size() >= most_kept_splits) end_reductions(cause);
  std::ranges::sort(kept, std::greater{}, &Partition::kept_at);
  for (; kept.size() >= most_kept_splits; kept.pop_back()) stop_keeping(cause, *kept.back());

  // A part that several later writers have replaced between them has escaped `free_obsolete`. Only in a
  // rank-local partition tree may a drop have a say, since it changes which copies are derived later.
  const auto is_useless = [&](const Member& part) {
    return (part.partition->references == 0 && !is_distributed()) || is_outdated(part);
  };
  for (Partition& partition : parent.splits) {
    for_each_part(partition, [&](Member& part) {
      if (part.has_contents && !part.windows.empty() && is_useless(part) && !holds_values(part))
        free_contents(cause, part);
    });
  }
}

void PartitionTree::stop_keeping(const Cause& cause, Partition& partition) {
  std::uint64_t last_write = 0;
  std::vector<Partition*> below;
  for_each_part(partition, [&](Member& part) {
    if (holds_values(part)) last_write = std::max(last_write, part.written_at);
    for (Partition& child : part.splits) below.push_back(&child);
  });
  if (last_write != 0) move_values_to_root(cause, last_write);
  for_each_part(partition, [&](Member& part) {
    part.written_at = 0;
    delete_parcels(cause, part);
  });
  below.insert(below.begin(), &partition);
  // The deepest go first, since a split contains those below it.
  for (; !below.empty(); below.pop_back()) {
    below.back()->kept_at = 0;
    erase_if_unused(cause.batch, *below.back());
  }
}

/// The root takes the place of every writer up to that time, so members that were updated since are
/// unaffected.
void PartitionTree::move_values_to_root(const Cause& cause, std::uint64_t written_until) {
  update(cause, root_);
  for (Partition& partition : root_.splits) {
    for_each_part(partition, [&](Member& part) {
      if (!is_outdated(part)) part.updated_at = clock_;
    });
  }
  root_.written_at = written_until;
  root_.is_discarded = false;
}

void PartitionTree::release(Batch& batch, Partition& partition) {
  --partition.references;
  erase_if_unused(batch, partition);
}

void PartitionTree::erase_if_unused(Batch& batch, Partition& partition) {
  if (partition.references != 0 || partition.kept_at != 0) return;
  std::vector<Member*> neighbours;
  for (const Member& part : partition.parts) {
    ORRERY_ASSERT(part.splits.empty() && part.written_at == 0 && !part.reduction);
    neighbours.insert(neighbours.end(), part.neighbours.begin(), part.neighbours.end());
    batch.add_deletion(*part.datum);
  }
  std::ranges::sort(neighbours);
  neighbours.erase(std::ranges::unique(neighbours).begin(), neighbours.end());
  for (Member* neighbour : neighbours)
    std::erase_if(neighbour->neighbours, [&](const Member* other) { return other->partition == &partition; });
  partition.parent->splits.remove_if([&](const Partition& other) { return &other == &partition; });
}

}  // namespace orrery::api

// How a partition tree gains and loses parts.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <orrery/error.hpp>

#include "data/datum.hpp"
#include "expand/partition_tree.hpp"
#include "support/assert.hpp"

namespace orrery::api {
namespace {

constexpr std::int64_t most_parts = 1 << 20;
/// Of each member. A loop may go round so many, asking for each anew, and still reuse their parts.
constexpr std::size_t most_kept_splits = 4;

std::vector<std::int64_t> sizes_of(const Split& how, std::int64_t extent) {
  const int ways = (how.parts != 0 ? 1 : 0) + (how.block != 0 ? 1 : 0) + (how.sizes.empty() ? 0 : 1);
  if (ways != 1 || how.parts < 0 || how.block < 0 || how.halo < 0) {
    throw UsageError{"a split needs exactly one of parts, block and sizes, and no negative number"};
  }
  const std::int64_t count =
      how.block != 0 ? (extent + std::min(how.block, extent + 1) - 1) / std::min(how.block, extent + 1)
                     : std::max(how.parts, std::ssize(how.sizes));
  if (count > most_parts)
    throw UsageError{fmt::format("a split may have at most {} parts, not {}", most_parts, count)};

  std::vector<std::int64_t> sizes = how.sizes;
  std::int64_t left = extent;
  for (std::int64_t part = 0; part < count; ++part) {
    if (how.parts != 0) sizes.push_back(extent / count + (part < extent % count ? 1 : 0));
    if (how.block != 0) sizes.push_back(std::min(how.block, left));
    left = sizes[part] >= 0 && sizes[part] <= left ? left - sizes[part] : -1;
  }
  if (left != 0)
    throw UsageError{fmt::format("the sizes {} do not add up to {}", fmt::join(sizes, ", "), extent)};
  return sizes;
}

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
}

void PartitionTree::dissolve(Batch& batch) {
  for (const Member* member : reducing_) member->reduction->delete_accumulators(batch);
  root_.datum->member = nullptr;
  for (Partition& partition : root_.splits)
    for_each_part(partition, [&](const Member& part) { batch.add_deletion(*part.datum); });
}

Partition& PartitionTree::split(const Cause& cause, Member& parent, const Split& how) {
  if (how.axis < 0 || how.axis >= std::ssize(parent.own.low)) {
    throw UsageError{
        fmt::format("data with {} axes cannot be split along axis {}", parent.own.low.size(), how.axis)};
  }
  Partition::Key key{sizes_of(how, parent.own.extents()[how.axis]), how.axis, how.halo, how.owners};
  for (const int owner : how.owners) cause.data.checked_rank(owner);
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
  const auto& [sizes, axis, halo, owners] = partition.key;
  has_distributed_parts_ |= !owners.empty();
  partition.parts.reserve(sizes.size());
  const std::int64_t end = root_.box.high[axis];
  std::int64_t offset = 0;
  for (const std::int64_t size : sizes) {
    Member part{.tree = this, .partition = &partition, .box = parent.box, .own = parent.own};
    const std::int64_t low = part.own.low[axis] += offset;
    const std::int64_t high = part.own.high[axis] = low + size;
    part.cut = {offset, size, std::min(halo, low), std::min(halo, end - high)};
    part.box.low[axis] = low - part.cut.before;
    part.box.high[axis] = high + part.cut.after;
    const auto owner =
        owners.empty() ? DataFactory::owner(*parent.datum) : owners[partition.parts.size() % owners.size()];
    const detail::Extents extents = part.box.extents();
    part.datum = &data.create_like(*parent.datum, owner, &extents);
    part.datum->name.made_at = root_.datum->name.made_at;
    Member& added = partition.parts.emplace_back(std::move(part));
    added.datum->member = &added;
    offset += size;
  }
  link_neighbours(partition);
  return partition;
}

void PartitionTree::link_neighbours(Partition& partition) {
  Member* const first = partition.parts.data();
  Member* const end = first + partition.parts.size();
  const int axis = partition.key.axis;
  // The new parts are in order along the axis, so those that a member may meet are found by bisection.
  const auto link = [&](Member& member) {
    const auto ends_before = [&](const Member& part) { return part.box.high[axis] <= member.box.low[axis]; };
    Member* part =
        std::partition_point(member.partition == &partition ? &member + 1 : first, end, ends_before);
    for (; part != end && part->box.low[axis] < member.box.high[axis]; ++part) {
      if (!member.box.meets(part->box)) continue;
      member.neighbours.push_back(part);
      part->neighbours.push_back(&member);
    }
  };
  link(root_);
  for (Partition& any : root_.splits) for_each_part(any, link);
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
      if (part.has_contents && !part.box.is_empty() && is_useless(part) && !holds_values(part))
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
  for_each_part(partition, [](Member& part) { part.written_at = 0; });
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

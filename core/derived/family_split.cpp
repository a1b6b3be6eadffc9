// How a family gains parts.

#include <fmt/format.h>

#include <algorithm>

#include <orrery/error.hpp>

#include "data/datum.hpp"
#include "derived/family.hpp"

namespace orrery::core {
namespace {

constexpr std::int64_t most_parts = 1 << 20;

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

Family::Family(Datum& root, std::uint64_t number) : number_{number} {
  const Extents extents = root.layout->extents();
  const Box whole{Extents(extents.size()), extents};
  root.member = &members_.emplace_back(Member{.family = this,
                                              .datum = &root,
                                              .box = whole,
                                              .own = whole,
                                              .written_at = clock_,
                                              .has_contents = true});
}

Family::~Family() {
  // So that dropping a part is not taken for dropping the family.
  for (const Member& member : members_) member.datum->member = nullptr;
}

const std::vector<Family::Part>& Family::split(Router& router, Member& parent, const Split& how) {
  const int axis = how.axis;
  if (axis < 0 || axis >= std::ssize(parent.own.low)) {
    throw UsageError{
        fmt::format("data with {} axes cannot be split along axis {}", parent.own.low.size(), axis)};
  }
  const std::vector<std::int64_t> sizes = sizes_of(how, parent.own.extents()[axis]);
  for (const int owner : how.owners) router.check_rank(owner);
  const auto [entry, is_new] = splits_.try_emplace({&parent, sizes, axis, how.halo, how.owners});
  if (!is_new) return entry->second;

  const std::size_t first_new = members_.size();
  const std::int64_t end = root().box.high[axis];
  std::int64_t offset = 0;
  for (const std::int64_t size : sizes) {
    Member part{.family = this, .box = parent.box, .own = parent.own};
    const std::int64_t low = part.own.low[axis] += offset;
    const std::int64_t high = part.own.high[axis] = low + size;
    const Cut cut{offset, size, std::min(how.halo, low), std::min(how.halo, end - high)};
    part.box.low[axis] = low - cut.before;
    part.box.high[axis] = high + cut.after;
    const auto owner = how.owners.empty() ? router.owner(*parent.datum)
                                          : how.owners[entry->second.size() % how.owners.size()];
    part.owned = router.create(parent.datum->layout->twin(part.box.extents()), owner);
    part.datum = part.owned.get();
    has_distributed_parts_ |= router.owner(*part.datum).has_value();
    entry->second.push_back({part.datum, cut});
    entry->second.back().datum->member = &members_.emplace_back(std::move(part));
    offset += size;
  }
  link_neighbours(first_new, axis);
  return entry->second;
}

void Family::link_neighbours(std::size_t first_new, int axis) {
  const auto parts = members_.begin() + static_cast<std::ptrdiff_t>(first_new);
  // The new parts are in order along the axis, so those that a member may meet are found by bisection.
  for (auto member = members_.begin(); member != members_.end(); ++member) {
    const auto ends_before = [&](const Member& part) { return part.box.high[axis] <= member->box.low[axis]; };
    auto part = std::partition_point(std::max(parts, member + 1), members_.end(), ends_before);
    for (; part != members_.end() && part->box.low[axis] < member->box.high[axis]; ++part) {
      if (!member->box.meets(part->box)) continue;
      member->neighbours.push_back(&*part);
      part->neighbours.push_back(&*member);
    }
  }
}

}  // namespace orrery::core

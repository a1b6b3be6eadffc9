#pragma once

#include <vector>

#include "expand/member.hpp"

/// Where the parts of a split lie.
namespace orrery::api {

/// Throws UsageError unless a parent with these `own` extents can be split so. `whole` has the root's
/// extents.
Partition::Key key_of(const Split& how, const detail::Extents& own, const detail::Extents& whole);
/// The parts of the split, with their cuts, boxes and windows only.
std::vector<Member> lay_out_parts(const Partition::Key& key, const Member& parent,
                                  const detail::Extents& whole);
/// In the member's own indexes, the entries that no window has.
std::vector<Box> unused_boxes(const Member& member);
/// The parts that have a window in common with the member, in order.
std::vector<Member*> parts_meeting(Partition& partition, const Member& member, const detail::Extents& whole);

}  // namespace orrery::api

#include "expand/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include <orrery/error.hpp>

namespace orrery::api {
namespace {

using detail::Extents;

constexpr std::int64_t most_parts = 1 << 20;

std::vector<std::int64_t> sizes_of(const AxisSplit& how, std::int64_t extent) {
  const int ways = (how.parts != 0 ? 1 : 0) + (how.block != 0 ? 1 : 0) + (how.sizes.empty() ? 0 : 1);
  if (ways != 1 || how.parts < 0 || how.block < 0 || how.halo < 0) {
    throw UsageError{
        "a split needs exactly one of parts, block and sizes, or else axes, and no negative number"};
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

/// The boxes of the member that are kept up to date, in its own unwrapped indexes.
std::vector<Box> used_boxes(const Member& member) {
  if (member.has_corners) return {member.box};
  std::vector<Box> boxes{member.own};
  for (std::size_t axis = 0; axis < member.box.low.size(); ++axis) {
    Box& before = boxes.emplace_back(member.own);
    before.high[axis] = std::exchange(before.low[axis], member.box.low[axis]);
    Box& after = boxes.emplace_back(member.own);
    after.low[axis] = std::exchange(after.high[axis], member.box.high[axis]);
  }
  return boxes;
}

std::vector<Window> windows_of(const Member& member, const Extents& whole) {
  std::vector<Window> windows;
  for (const Box& box : used_boxes(member)) {
    if (!box.is_empty()) windows.push_back({box, member.box});
  }
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    for (const Window& window : std::exchange(windows, {})) {
      for (const std::int64_t shift : {std::int64_t{0}, whole[axis], -whole[axis]}) {
        Window moved = window;
        moved.box.low[axis] = std::max<std::int64_t>(window.box.low[axis] + shift, 0);
        moved.box.high[axis] = std::min(window.box.high[axis] + shift, whole[axis]);
        moved.frame.low[axis] += shift;
        moved.frame.high[axis] += shift;
        if (!moved.box.is_empty()) windows.push_back(std::move(moved));
      }
    }
  }
  return windows;
}

}  // namespace

Partition::Key key_of(const Split& how, const Extents& own, const Extents& whole) {
  Partition::Key key{std::vector<std::optional<AxisSplit>>(whole.size()), how.corners, how.owners};
  const AxisSplit single{how.parts, how.block, how.sizes, how.halo, how.periodic};
  if (how.axes.empty()) {
    if (how.axis < 0 || how.axis >= std::ssize(whole))
      throw UsageError{
          fmt::format("data with {} axes cannot be split along axis {}", whole.size(), how.axis)};
    key.axes[how.axis] = single;
  } else if (single != AxisSplit{} || how.axis != 0) {
    throw UsageError{"a split that has axes takes its parts, block, sizes, halo and periodic from those"};
  } else if (how.axes.size() != whole.size()) {
    throw UsageError{
        fmt::format("data with {} axes cannot be split by a list of {}", whole.size(), how.axes.size())};
  }
  for (std::size_t axis = 0; axis < how.axes.size(); ++axis) {
    AxisSplit given = how.axes[axis];
    if (given == AxisSplit{}) continue;
    if (given.parts == 0 && given.block == 0 && given.sizes.empty()) given.parts = 1;
    key.axes[axis] = std::move(given);
  }

  std::int64_t parts = 1;
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    std::optional<AxisSplit>& cut = key.axes[axis];
    if (!cut) continue;
    cut = AxisSplit{.sizes = sizes_of(*cut, own[axis]), .halo = cut->halo, .periodic = cut->periodic};
    if (cut->periodic && cut->halo > whole[axis]) {
      throw UsageError{
          fmt::format("a periodic halo of {} is wider than the whole, which has {} entries along axis {}",
                      cut->halo, whole[axis], axis)};
    }
    if (parts *= std::ssize(cut->sizes); parts > most_parts)
      throw UsageError{fmt::format("a split may have at most {} parts", most_parts)};
  }
  return key;
}

std::vector<Member> lay_out_parts(const Partition::Key& key, const Member& parent, const Extents& whole) {
  std::vector<Member> parts;
  parts.push_back({.box = parent.box, .own = parent.own, .has_corners = key.corners && parent.has_corners});
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    const std::int64_t start = parent.own.low[axis];
    const std::int64_t end = parent.own.high[axis];
    std::vector<Cut> cuts;
    if (const std::optional<AxisSplit>& how = key.axes[axis]) {
      std::int64_t offset = 0;
      for (const std::int64_t size : how->sizes) {
        const auto halo = [&](std::int64_t room) {
          return how->periodic ? how->halo : std::min(how->halo, room);
        };
        cuts.push_back({offset, size, halo(start + offset), halo(whole[axis] - start - offset - size)});
        offset += size;
      }
    } else {
      cuts.push_back({0, end - start, start - parent.box.low[axis], parent.box.high[axis] - end});
    }
    const std::vector<Member> row = std::exchange(parts, {});
    parts.reserve(row.size() * cuts.size());
    for (const Cut& cut : cuts) {
      for (const Member& model : row) {
        Member& part = parts.emplace_back(model);
        part.cuts.push_back(cut);
        part.box.low[axis] = (part.own.low[axis] = start + cut.offset) - cut.before;
        part.box.high[axis] = (part.own.high[axis] = start + cut.offset + cut.size) + cut.after;
      }
    }
  }
  for (Member& part : parts) part.windows = windows_of(part, whole);
  return parts;
}

std::vector<Box> unused_boxes(const Member& member) {
  std::vector<Box> unused{member.box};
  for (const Box& used : used_boxes(member)) {
    for (const Box& box : std::exchange(unused, {})) {
      if (box.meets(used)) {
        box.carve(used, unused);
      } else if (!box.is_empty()) {
        unused.push_back(box);
      }
    }
  }
  for (Box& box : unused) box = box.within(member.box);
  return unused;
}

std::vector<Member*> parts_meeting(Partition& partition, const Member& member, const Extents& whole) {
  if (partition.parts.empty()) return {};
  // The parts form a grid, and are in order along each of its axes, so bisection finds those that may meet.
  std::vector<std::size_t> candidates{0};
  std::size_t stride = 1;
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    const std::optional<AxisSplit>& how = partition.key.axes[axis];
    const std::size_t count = how ? how->sizes.size() : 1;
    const auto box_at = [&](std::size_t position) -> const Box& {
      return partition.parts[position * stride].box;
    };
    std::vector<std::size_t> positions;
    for (std::int64_t turns = -2; turns <= 2; ++turns) {
      const std::int64_t shift = turns * whole[axis];
      const auto ends_before = [&](std::size_t at) {
        return box_at(at).high[axis] <= member.box.low[axis] + shift;
      };
      const auto all = std::views::iota(std::size_t{0}, count);
      // The shifts rise, so no position is found twice.
      std::size_t at = std::max<std::size_t>(std::ranges::partition_point(all, ends_before) - all.begin(),
                                             positions.empty() ? 0 : positions.back() + 1);
      for (; at < count && box_at(at).low[axis] < member.box.high[axis] + shift; ++at)
        positions.push_back(at);
    }
    const std::vector<std::size_t> row = std::exchange(candidates, {});
    for (const std::size_t position : positions) {
      for (const std::size_t earlier : row) candidates.push_back(earlier + position * stride);
    }
    stride *= count;
  }

  std::vector<Member*> found;
  for (const std::size_t number : candidates) {
    Member& part = partition.parts[number];
    const auto meets_member = [&](const Window& window) {
      return std::ranges::any_of(member.windows,
                                 [&](const Window& other) { return window.box.meets(other.box); });
    };
    if (std::ranges::any_of(part.windows, meets_member)) found.push_back(&part);
  }
  return found;
}

}  // namespace orrery::api

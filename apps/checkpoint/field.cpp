#include "field.hpp"

#include <algorithm>

namespace orrery::checkpoint {
namespace {

/// Returns false, and adds nothing, if the handle has no parts.
bool add_parts(const DataSet::Entry& entry, const AnyHandle& parent, const Place& place,
               std::vector<Piece>& pieces) {
  const std::vector<AnyPart> parts = parent.latest_parts();
  for (const auto& [handle, cuts] : parts) {
    Place its = place;
    for (std::size_t axis = 0; axis < its.size(); ++axis) {
      const Cut& cut = cuts[axis];
      its[axis] = {place[axis].whole, place[axis].offset + cut.offset, cut.size, cut.before, cut.after};
    }
    if (!add_parts(entry, handle, its, pieces))
      pieces.push_back({{entry.name, handle, entry.type}, entry.handle, its});
  }
  return !parts.empty();
}

std::int64_t stored(const AxisPlace& axis) { return axis.before + axis.size + axis.after; }

}  // namespace

std::vector<Piece> pieces_of(const DataSet& data) {
  std::vector<Piece> pieces;
  for (const DataSet::Entry& entry : data.entries()) {
    const AnyHandle& handle = entry.handle;
    const bool is_field = handle.is_split_across_ranks() && handle.owner() && !handle.is_part() &&
                          !handle.dense_extents().empty();
    if (!is_field || !add_parts(entry, handle, whole_place(handle.dense_extents()), pieces))
      pieces.push_back({entry, handle});
  }
  return pieces;
}

Place whole_place(const std::vector<std::int64_t>& extents) {
  Place place;
  for (const std::int64_t extent : extents) place.push_back({extent, 0, extent, 0, 0});
  return place;
}

bool overlap(const Place& a, const Place& b) {
  return std::ranges::equal(a, b, [](const AxisPlace& one, const AxisPlace& other) {
    return std::max(one.offset, other.offset) < std::min(one.offset + one.size, other.offset + other.size);
  });
}

std::int64_t count_entries(const Place& place) {
  std::int64_t entries = 1;
  for (const AxisPlace& axis : place) entries *= stored(axis);
  return entries;
}

void read_overlap(const File& file, std::uint64_t offset, const Place& saved, const Place& wanted,
                  std::span<std::byte> packed) {
  // In bytes: a run that is contiguous on both sides, and the axes along which it repeats.
  struct Repeat {
    std::int64_t count;
    std::int64_t in_file;
    std::int64_t in_memory;
  };
  std::int64_t run = std::ssize(packed) / count_entries(wanted);
  Repeat strides{0, run, run};
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::vector<Repeat> repeats;
  for (std::size_t axis = 0; axis < saved.size(); ++axis) {
    const AxisPlace& old = saved[axis];
    const AxisPlace& now = wanted[axis];
    const std::int64_t first = std::max(old.offset, now.offset);
    strides.count = std::min(old.offset + old.size, now.offset + now.size) - first;
    from += (first - old.offset + old.before) * strides.in_file;
    to += (first - now.offset + now.before) * strides.in_memory;
    if (strides.in_file == run && strides.in_memory == run) {
      run *= strides.count;
    } else {
      repeats.push_back(strides);
    }
    strides.in_file *= stored(old);
    strides.in_memory *= stored(now);
  }

  std::int64_t runs = 1;
  for (const Repeat& repeat : repeats) runs *= repeat.count;
  for (std::int64_t number = 0; number < runs; ++number) {
    std::int64_t in_file = from;
    std::int64_t in_memory = to;
    for (std::int64_t rest = number; const Repeat& repeat : repeats) {
      in_file += rest % repeat.count * repeat.in_file;
      in_memory += rest % repeat.count * repeat.in_memory;
      rest /= repeat.count;
    }
    file.read(offset + in_file, packed.subspan(in_memory, run));
  }
}

}  // namespace orrery::checkpoint

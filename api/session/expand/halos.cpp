#include "expand/halos.hpp"

#include <algorithm>
#include <utility>

namespace orrery::api {
namespace {

bool must_travel(const Member& from, const Member& to) {
  const std::optional<int> sender = DataFactory::owner(*from.datum);
  return sender && sender != DataFactory::owner(*to.datum);
}

/// A rank leaves out a copy unless it has the destination, or owns the other data that the copy involves.
bool concerns_this_rank(const Datum& destination, const Datum& other) {
  const mpi::DirectoryEntry* entry = mpi::directory_entry_of(destination);
  return entry == nullptr || entry->is_here() || DataFactory::owner(other) == entry->rank;
}

bool have_equal_extents(const Box& a, const Box& b) {
  for (std::size_t axis = 0; axis < a.low.size(); ++axis) {
    if (a.high[axis] - a.low[axis] != b.high[axis] - b.low[axis]) return false;
  }
  return true;
}

/// Where a parcel has its box of that number.
Box slot(const Parcel& parcel, std::size_t number) {
  Box box = Box::of(parcel.boxes.front().extents());
  const std::size_t last = box.low.size() - 1;
  box.low[last] = static_cast<std::int64_t>(number) * box.high[last];
  box.high[last] += box.low[last];
  return box;
}

Parcel make_parcel(const Cause& cause, Member& from, std::vector<Box> boxes) {
  Parcel parcel{&from, std::move(boxes)};
  const detail::Extents extents = slot(parcel, parcel.boxes.size() - 1).high;
  parcel.datum = &cause.data.create_like(*from.datum, DataFactory::owner(*from.datum), &extents);
  return parcel;
}

void pack(Cause cause, Parcel& parcel, const Member& to) {
  cause.users = core::on_cpus;
  const std::size_t packed = concerns_this_rank(*parcel.datum, *to.datum) ? parcel.boxes.size() : 0;
  for (std::size_t number = 0; number < packed; ++number) {
    copy_box(cause, {*parcel.from->datum, parcel.boxes[number]}, {*parcel.datum, slot(parcel, number)},
             number == 0 ? Rest::replaced : Rest::kept);
  }
  parcel.packed_at = parcel.from->written_at;
  parcel.is_taken = false;
}

void delete_parcel(const Cause& cause, const Parcel& parcel) {
  cause.batch.expanded.emplace_back(mpi::DropCopiesStep{parcel.datum, cause.site});
  cause.batch.add_deletion(*parcel.datum);
}

/// A copy into a part's halo comes before later reads of that part. If those packed its boundary for other
/// ranks, each rank would send only after it had received, and the ranks would take turns. So the parcels
/// that were used last time are filled first.
void pack_ahead(const Cause& cause, const Member& part) {
  if (part.is_discarded) return;
  for (Member* neighbour : part.neighbours) {
    for (Parcel& parcel : neighbour->parcels) {
      const bool is_due = parcel.from == &part && parcel.is_taken &&
                          part.written_at > std::max(parcel.packed_at, neighbour->updated_at);
      if (is_due && DataFactory::owner(*parcel.datum) == DataFactory::owner(*part.datum))
        pack(cause, parcel, *neighbour);
    }
  }
}

using Copies = std::span<const BoxCopy* const>;

std::vector<Box> sources_of(Copies copies) {
  std::vector<Box> boxes;
  boxes.reserve(copies.size());
  for (const BoxCopy* copy : copies) boxes.push_back(copy->source);
  return boxes;
}

/// The one that `to` keeps for these copies. It has one for each sender and each shape of box.
Parcel& kept_parcel(const Cause& cause, Member& to, Member& from, Copies copies) {
  const auto known = std::ranges::find_if(to.parcels, [&](const Parcel& parcel) {
    return parcel.from == &from && have_equal_extents(parcel.boxes.front(), copies.front()->source);
  });
  if (known == to.parcels.end()) return to.parcels.emplace_back(make_parcel(cause, from, sources_of(copies)));
  if (std::ranges::equal(known->boxes, copies, {}, {}, &BoxCopy::source) &&
      DataFactory::owner(*known->datum) == DataFactory::owner(*from.datum))
    return *known;
  delete_parcel(cause, *known);
  return *known = make_parcel(cause, from, sources_of(copies));
}

/// The copies have one sender and one shape. `own` is the box that `to` writes, in the indexes of its
/// storage.
void send(const Cause& cause, Member& to, const Box& own, Copies copies, Rest& rest) {
  Member& from = *copies.front()->from;
  // Only the calls of all ranks decide which parts are kept, so all ranks keep the same parcels.
  const bool is_kept =
      from.partition != nullptr && to.partition != nullptr && to.partition->kept_at != 0 &&
      std::ranges::none_of(copies, [&](const BoxCopy* copy) { return copy->target.meets(own); });
  std::optional<Parcel> once;
  Parcel& parcel = is_kept ? kept_parcel(cause, to, from, copies)
                           : once.emplace(make_parcel(cause, from, sources_of(copies)));
  if (parcel.packed_at != from.written_at) pack(cause, parcel, to);
  parcel.is_taken = true;
  const std::size_t unpacked = concerns_this_rank(*to.datum, *parcel.datum) ? copies.size() : 0;
  for (std::size_t number = 0; number < unpacked; ++number) {
    copy_box(cause, {*parcel.datum, slot(parcel, number)}, {*to.datum, copies[number]->target},
             std::exchange(rest, Rest::kept));
  }
  if (once) delete_parcel(cause, parcel);
}

}  // namespace

void copy_into(const Cause& cause, Member& to, std::span<const BoxCopy> copies, Rest rest) {
  if (to.partition != nullptr) pack_ahead(cause, to);
  std::vector<const BoxCopy*> travelling;
  travelling.reserve(copies.size());
  for (const BoxCopy& copy : copies) {
    if (must_travel(*copy.from, to)) {
      travelling.push_back(&copy);
    } else if (concerns_this_rank(*to.datum, *copy.from->datum)) {
      copy_box(cause, {*copy.from->datum, copy.source}, {*to.datum, copy.target},
               std::exchange(rest, Rest::kept));
    }
  }
  if (travelling.empty()) return;
  // The copies lie in one array, so their addresses keep their order among equals.
  std::ranges::sort(travelling, {},
                    [](const BoxCopy* copy) { return std::pair{copy->from->written_at, copy}; });
  const Box own = to.own.within(to.box);
  for (auto first = travelling.begin(); first != travelling.end();) {
    const BoxCopy& model = **first;
    const auto others =
        std::find_if(first, travelling.end(), [&](const BoxCopy* copy) { return copy->from != model.from; });
    const auto end = std::stable_partition(first + 1, others, [&](const BoxCopy* copy) {
      return have_equal_extents(copy->source, model.source);
    });
    send(cause, to, own, {std::exchange(first, end), end}, rest);
  }
}

void delete_parcels(const Cause& cause, Member& part) {
  for (const Parcel& parcel : std::exchange(part.parcels, {})) delete_parcel(cause, parcel);
  for (Member* neighbour : part.neighbours) {
    std::erase_if(neighbour->parcels, [&](const Parcel& parcel) {
      if (parcel.from == &part) delete_parcel(cause, parcel);
      return parcel.from == &part;
    });
  }
}

}  // namespace orrery::api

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
  for (std::size_t number = 0; number < parcel.boxes.size() && concerns_this_rank(*parcel.datum, *to.datum);
       ++number) {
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

/// The one that `to` keeps for these boxes. It has one for each sender and each shape of box.
Parcel& kept_parcel(const Cause& cause, Member& to, Member& from, std::vector<Box> boxes) {
  const auto known = std::ranges::find_if(to.parcels, [&](const Parcel& parcel) {
    return parcel.from == &from && parcel.boxes.front().extents() == boxes.front().extents();
  });
  if (known == to.parcels.end()) return to.parcels.emplace_back(make_parcel(cause, from, std::move(boxes)));
  if (known->boxes == boxes && DataFactory::owner(*known->datum) == DataFactory::owner(*from.datum))
    return *known;
  delete_parcel(cause, *known);
  return *known = make_parcel(cause, from, std::move(boxes));
}

/// The copies have one sender and one shape.
void send(const Cause& cause, Member& to, const std::vector<const BoxCopy*>& copies, Rest& rest) {
  Member& from = *copies.front()->from;
  std::vector<Box> boxes;
  boxes.reserve(copies.size());
  for (const BoxCopy* copy : copies) boxes.push_back(copy->source);
  // Only the calls of all ranks decide which parts are kept, so all ranks keep the same parcels.
  const Box own = to.own.within(to.box);
  const bool is_kept =
      from.partition != nullptr && to.partition != nullptr && to.partition->kept_at != 0 &&
      std::ranges::none_of(copies, [&](const BoxCopy* copy) { return copy->target.meets(own); });
  std::optional<Parcel> once;
  Parcel& parcel = is_kept ? kept_parcel(cause, to, from, std::move(boxes))
                           : once.emplace(make_parcel(cause, from, std::move(boxes)));
  if (parcel.packed_at != from.written_at) pack(cause, parcel, to);
  parcel.is_taken = true;
  for (std::size_t number = 0; number < copies.size() && concerns_this_rank(*to.datum, *parcel.datum);
       ++number) {
    copy_box(cause, {*parcel.datum, slot(parcel, number)}, {*to.datum, copies[number]->target},
             std::exchange(rest, Rest::kept));
  }
  if (once) delete_parcel(cause, parcel);
}

}  // namespace

void copy_into(const Cause& cause, Member& to, std::span<const BoxCopy> copies, Rest rest) {
  if (to.partition != nullptr) pack_ahead(cause, to);
  std::vector<const BoxCopy*> travelling;
  for (const BoxCopy& copy : copies) {
    if (must_travel(*copy.from, to)) {
      travelling.push_back(&copy);
    } else if (concerns_this_rank(*to.datum, *copy.from->datum)) {
      copy_box(cause, {*copy.from->datum, copy.source}, {*to.datum, copy.target},
               std::exchange(rest, Rest::kept));
    }
  }
  std::ranges::stable_sort(travelling, {}, [](const BoxCopy* copy) { return copy->from->written_at; });
  for (auto first = travelling.begin(); first != travelling.end();) {
    const BoxCopy& model = **first;
    const auto others =
        std::find_if(first, travelling.end(), [&](const BoxCopy* copy) { return copy->from != model.from; });
    const auto end = std::stable_partition(
        first, others, [&](const BoxCopy* copy) { return copy->source.extents() == model.source.extents(); });
    send(cause, to, {std::exchange(first, end), end}, rest);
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

// How a family keeps its members consistent.

#include "derived/family.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "data/datum.hpp"
#include "derived/housekeeping.hpp"

namespace orrery::core {
namespace {

/// Some data, and the box that it shows.
struct End {
  Datum& datum;
  const Box& box;
};

void add_copy(const Family::Cause& cause, End from, End to, const Box& box, Mode mode) {
  auto copy = [from_corner = box.corner_in(from.box), to_corner = box.corner_in(to.box),
               extents = box.extents()](const detail::Binding* operands) {
    operands[0].layout->copy_box(operands[0], from_corner, operands[1], to_corner, extents);
  };
  const std::array accesses{Access{&from.datum, Mode::read}, Access{&to.datum, mode}};
  cause.router.route(housekeeping("copy between parts", copy, accesses, cause.site, cause.priority));
}

/// Between ranks, only the box itself travels.
void transfer(const Family::Cause& cause, End from, End to, const Box& box, Mode mode) {
  const std::optional<int> sender = cause.router.owner(from.datum);
  if (!sender || sender == cause.router.owner(to.datum)) return add_copy(cause, from, to, box, mode);
  const auto parcel = cause.router.create(from.datum.layout->twin(box.extents()), sender);
  add_copy(cause, from, {*parcel, box}, box, Mode::write);
  add_copy(cause, {*parcel, box}, to, box, mode);
  cause.router.drop_copies(*parcel, cause.site);
}

}  // namespace

Family::Plan Family::plan_copies(const Member& member) {
  std::vector<const Member*> writers{&member};
  writers.insert(writers.end(), member.neighbours.begin(), member.neighbours.end());
  // Whatever is older than the last update is here already.
  std::erase_if(writers, [&](const Member* writer) { return writer->written_at <= member.updated_at; });
  std::ranges::sort(writers, std::greater{}, &Member::written_at);

  Plan plan;
  std::vector<Box> open{member.box};
  for (const Member* writer : writers) {
    std::vector<Box> rest;
    for (Box& box : open) {
      if (!box.meets(writer->own)) {
        rest.push_back(std::move(box));
      } else if (Box inside = box.carve(writer->own, rest); writer->is_discarded) {
        continue;
      } else if (writer != &member) {
        plan.copies.push_back({writer, std::move(inside)});
      } else {
        plan.replaces_all = false;
      }
    }
    open = std::move(rest);
  }
  plan.replaces_all &= open.empty();
  return plan;
}

void Family::copy_in(const Cause& cause, Member& member) {
  const Plan plan = plan_copies(member);
  // If nothing of the old contents remains, they are not fetched, and need not exist.
  Mode mode = plan.replaces_all ? Mode::write : Mode::read_write;
  for (const auto& [from, box] : plan.copies) {
    transfer(cause, {*from->datum, from->box}, {*member.datum, member.box}, box,
             std::exchange(mode, Mode::read_write));
  }
  if (!std::exchange(member.has_contents, true) && member.box.is_empty()) {
    auto nothing = [](const detail::Binding*) {};
    cause.router.route(
        housekeeping("empty part", nothing, std::array{Access{member.datum, Mode::write}}, cause.site));
  }
  member.updated_at = member.family->clock_;
}

void Family::update(const Cause& cause, Member& member) {
  end_reductions(cause);
  if (is_split() && member.updated_at != clock_) copy_in(cause, member);
}

void Family::note_write(Member& member, bool is_discard) {
  if (std::exchange(may_be_poisoned_, false)) {
    for (Member& other : members_) other.updated_at = 0;
  }
  member.is_discarded = is_discard;
  member.written_at = ++clock_;
  // The task may have left anything in the halos.
  member.updated_at = member.box == member.own ? clock_ : 0;
  member.has_contents = true;
}

void Family::free_obsolete(const Cause& cause, const Member& member) {
  for (Member* other : member.neighbours) {
    const bool is_obsolete = other->has_contents && other->owned && other->written_at < member.written_at &&
                             member.own.contains(other->box);
    if (!is_obsolete) continue;
    cause.router.discard(*other->datum, cause.site);
    other->has_contents = false;
  }
}

void Family::end_reductions(const Cause& cause) {
  for (Member* member : std::exchange(reducing_, {})) {
    if (is_split()) copy_in(cause, *member);
    member->reduction->merge_into(cause.router, *member->datum);
    member->reduction.reset();
    note_write(*member);
  }
}

void Family::make_way(const Cause& cause, const Member& member, const detail::Reducer& reducer) {
  if (member.reduction && &member.reduction->reducer() == &reducer) return;
  const auto interferes = [&](const Member* other) { return other->overlaps(member); };
  if (std::ranges::any_of(reducing_, interferes)) end_reductions(cause);
}

Datum& Family::reduce(const Cause& cause, Member& member, const detail::Reducer& reducer,
                      std::optional<int> rank) {
  if (!member.reduction) {
    member.reduction.emplace(reducer, cause.site);
    reducing_.push_back(&member);
  }
  return member.reduction->next_accumulator(cause.router, *member.datum, rank);
}

}  // namespace orrery::core

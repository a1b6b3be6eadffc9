// How a partition tree keeps its members consistent.

#include "expand/partition_tree.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "data/datum.hpp"
#include "support/assert.hpp"

namespace orrery::api {

bool PartitionTree::is_distributed() const {
  return has_distributed_parts_ || (!root_.datum->is_foreign && root_.datum->has_owner);
}

bool PartitionTree::has_host_home() const { return root_.datum->host_home || root_.datum->is_lent_elsewhere; }

PartitionTree::Plan PartitionTree::plan_copies(const Member& member, const Box& box, std::uint64_t since) {
  std::vector<const Member*> writers{&member};
  writers.insert(writers.end(), member.neighbours.begin(), member.neighbours.end());
  std::erase_if(writers, [&](const Member* writer) { return writer->written_at <= since; });
  std::ranges::sort(writers, std::greater{}, &Member::written_at);

  Plan plan;
  std::vector<Box> open{box};
  for (const Member* writer : writers) {
    std::vector<Box> rest;
    for (Box& piece : open) {
      if (!piece.meets(writer->own)) {
        rest.push_back(std::move(piece));
      } else if (Box inside = piece.carve(writer->own, rest); writer == &member) {
        plan.replaces_all = false;
      } else if (writer->is_discarded) {
        plan.holes.push_back(std::move(inside));
      } else {
        plan.copies.push_back({writer, std::move(inside)});
      }
    }
    open = std::move(rest);
  }
  plan.replaces_all &= open.empty();
  return plan;
}

bool PartitionTree::is_outdated(const Member& member) {
  return !member.has_contents || !plan_copies(member, member.box, member.updated_at).is_empty();
}

bool PartitionTree::holds_values(const Member& member) {
  return member.written_at != 0 && !member.own.is_empty() &&
         !plan_copies(member, member.own, member.written_at).replaces_all;
}

bool PartitionTree::is_up_to_date(const Member& member) const {
  return reducing_.empty() && !is_outdated(member);
}

void PartitionTree::copy_in(const Cause& cause, Member& member) const {
  // Whatever is older than the last update is here already.
  Plan plan = plan_copies(member, member.box, member.updated_at);
  const Region to{*member.datum, member.box};
  Rest rest = plan.replaces_all ? Rest::replaced : Rest::kept;
  for (const auto& [from, box] : plan.copies) {
    ORRERY_ASSERT(from->has_contents && (from == &root_ || from->partition->kept_at != 0));
    copy_box(cause, {*from->datum, from->box}, to, box, std::exchange(rest, Rest::kept));
  }
  if (rest == Rest::replaced) {
    cause.batch.add_discard(*member.datum, cause.site);
  } else if (!plan.holes.empty()) {
    mark_unwritten(cause, to, std::move(plan.holes));
  }
  if (!std::exchange(member.has_contents, true) && member.box.is_empty()) {
    auto nothing = [](const detail::Binding*) {};
    cause.batch.add_task("empty part", nothing, std::array{Access{member.datum, Mode::write}}, cause.site);
  }
  member.updated_at = clock_;
}

void PartitionTree::update(const Cause& cause, Member& member) {
  end_reductions(cause);
  if (is_split() && member.updated_at != clock_) copy_in(cause, member);
}

void PartitionTree::note_write(Member& member, bool is_discard) {
  // Until the first split, the owner may write the data by itself and ranks may skip tasks on it, so a note
  // would not be the same on all ranks.
  if (!is_split()) return;
  keep(member.partition);
  member.is_discarded = is_discard;
  member.written_at = ++clock_;
  // The task may have left anything in the halos.
  member.updated_at = member.box == member.own ? clock_ : 0;
  member.has_contents = true;
}

void PartitionTree::free_contents(const Cause& cause, Member& part) {
  cause.batch.add_discard(*part.datum, cause.site);
  part.has_contents = false;
  part.written_at = part.updated_at = 0;
}

void PartitionTree::free_obsolete(const Cause& cause, const Member& member) {
  for (Member* other : member.neighbours) {
    const bool is_obsolete = other->has_contents && other->partition != nullptr &&
                             other->written_at < member.written_at && member.own.contains(other->box);
    if (is_obsolete) free_contents(cause, *other);
  }
}

void PartitionTree::end_reductions(const Cause& cause) {
  for (Member* member : std::exchange(reducing_, {})) {
    if (is_split()) {
      copy_in(cause, *member);
      fill_with_identity(cause, {*member->datum, member->box}, member->own, member->reduction->reducer());
    }
    member->reduction->merge_into(cause, *member->datum);
    member->reduction->delete_accumulators(cause.batch);
    member->reduction.reset();
    note_write(*member);
  }
}

void PartitionTree::make_way(const Cause& cause, const Member& member, const detail::Reducer& reducer) {
  if (member.reduction && &member.reduction->reducer() == &reducer) return;
  const auto interferes = [&](const Member* other) { return other->overlaps(member); };
  if (std::ranges::any_of(reducing_, interferes)) end_reductions(cause);
}

Datum& PartitionTree::reduce(const Cause& cause, Member& member, const detail::Reducer& reducer,
                             std::optional<int> rank) {
  if (!member.reduction) {
    member.reduction.emplace(reducer, cause.site);
    reducing_.push_back(&member);
    keep(member.partition);
  }
  return member.reduction->next_accumulator(cause, *member.datum, rank);
}

void PartitionTree::settle(const Cause& cause) {
  has_host_home() ? update(cause, root_) : end_reductions(cause);
}

bool PartitionTree::is_settled() const {
  return reducing_.empty() && (root_.updated_at == clock_ || !has_host_home());
}

}  // namespace orrery::api

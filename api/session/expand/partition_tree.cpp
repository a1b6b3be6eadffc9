// How a partition tree keeps its members consistent.

#include "expand/partition_tree.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "data/datum.hpp"
#include "support/assert.hpp"

namespace orrery::api {

bool PartitionTree::is_distributed() const {
  return has_distributed_parts_ || (!root_.datum->is_foreign && root_.datum->has_owner);
}

bool PartitionTree::has_home() const {
  return root_.datum->host_home || root_.datum->is_lent_elsewhere || root_.datum->is_lent_by_device;
}

void PartitionTree::find_writers(const Member& member, std::uint64_t since, Writers& writers) {
  writers.clear();
  const auto add_if_newer = [&](Member* writer) {
    if (writer->written_at > since) writers.emplace_back(writer, writer->is_discarded);
  };
  std::ranges::for_each(member.neighbours, add_if_newer);
  add_if_newer(member_if_any(*member.datum));
  std::ranges::sort(writers, std::greater{}, [](const auto& writer) { return writer.first->written_at; });
}

UpdatePlan PartitionTree::plan_copies(const Member& member, std::span<const Window> windows,
                                      std::uint64_t since) {
  UpdatePlan plan{.replaces_all = !windows.empty()};
  find_writers(member, since, plan.writers);
  std::vector<Box> open;
  std::vector<Box> rest;
  std::vector<Box> taken;
  for (const Window& window : windows) {
    open.assign(1, window.box);
    for (Member* writer : std::views::keys(plan.writers)) {
      if (!window.box.meets(writer->own)) continue;
      std::int64_t entries = 0;
      for (Box& piece : open) {
        if (!piece.meets(writer->own)) {
          rest.push_back(std::move(piece));
        } else {
          entries += taken.emplace_back(piece.carve(writer->own, rest)).volume();
        }
      }
      // Newer writers may have cut the window into pieces without touching this one's share.
      if (const Box share = window.box.intersection(writer->own); entries == share.volume())
        taken.assign(1, share);
      for (const Box& box : taken) {
        if (writer == &member && window.frame == member.box) {
          plan.replaces_all = false;
        } else if (writer->is_discarded) {
          plan.holes.push_back(box.within(window.frame));
        } else {
          plan.copies.push_back({writer, box.within(writer->box), box.within(window.frame)});
        }
      }
      open.swap(rest);
      rest.clear();
      taken.clear();
    }
    plan.replaces_all &= open.empty();
  }
  return plan;
}

bool PartitionTree::is_outdated(const Member& member) {
  return !member.has_contents || !plan_copies(member, member.windows, member.updated_at).is_empty();
}

bool PartitionTree::holds_values(const Member& member) {
  return member.written_at != 0 && !member.own.is_empty() &&
         !plan_copies(member, std::array{Window{member.own, member.box}}, member.written_at).replaces_all;
}

bool PartitionTree::is_up_to_date(const Member& member) const {
  return reducing_.empty() && !is_outdated(member);
}

void PartitionTree::copy_in(const Cause& cause, Member& member) {
  // Whatever is older than the last update is here already.
  find_writers(member, member.updated_at, writers_);
  if (!member.last_update || member.last_update->writers != writers_)
    member.last_update = plan_copies(member, member.windows, member.updated_at);
  const UpdatePlan& plan = *member.last_update;
  ORRERY_ASSERT(std::ranges::all_of(plan.copies, [this](const BoxCopy& copy) {
    return copy.from->has_contents && (copy.from == &root_ || copy.from->partition->kept_at != 0);
  }));
  if (!plan.copies.empty())
    copy_into(cause, member, plan.copies, plan.replaces_all ? Rest::replaced : Rest::kept);
  if (plan.copies.empty() && plan.replaces_all) {
    cause.batch.add_discard(*member.datum, cause.site);
  } else if (!plan.holes.empty()) {
    mark_unwritten(cause, *member.datum, plan.holes);
  }
  if (!std::exchange(member.has_contents, true) && member.windows.empty()) {
    auto nothing = [](const detail::Binding*) {};
    cause.batch.add_task("empty part", nothing, std::array{Access{member.datum, Mode::write}}, cause.site);
  }
  note_update(member);
}

void PartitionTree::note_update(Member& member) {
  member.updated_at = clock_;
  ++changes_;
}

void PartitionTree::update(const Cause& cause, Member& member) {
  end_reductions(cause);
  if (!is_split() || member.updated_at == clock_) return;
  const auto is_newer = [&](const Member* writer) { return writer->written_at > member.updated_at; };
  if (member.has_contents && !is_newer(&member) && std::ranges::none_of(member.neighbours, is_newer))
    return note_update(member);
  Cause homeward = cause;
  if (const auto home = member.datum->copies.home) homeward.users |= core::place_of(*home);
  copy_in(homeward, member);
}

void PartitionTree::note_write(Member& member, bool is_discard) {
  // Until the first split, the owner may write the data by itself and ranks may skip tasks on it, so a note
  // would not be the same on all ranks.
  if (!is_split()) return;
  ++changes_;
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
  const auto is_covered = [&](const Window& window) { return member.own.contains(window.box); };
  for (Member* other : member.neighbours) {
    const bool is_obsolete = other->has_contents && other->partition != nullptr &&
                             other->written_at < member.written_at &&
                             std::ranges::all_of(other->windows, is_covered);
    if (is_obsolete) free_contents(cause, *other);
  }
}

void PartitionTree::end_reductions(Cause cause) {
  // The call may be about to read another member than the one that is reduced into.
  cause.is_for_every_rank &= !is_split();
  for (Member* member : std::exchange(reducing_, {})) {
    if (is_split()) {
      copy_in(cause, *member);
      fill_with_identity(cause, *member->datum, member->own.within(member->box),
                         member->reduction->reducer());
    }
    member->reduction->merge_into(cause, *member->datum);
    member->reduction->delete_accumulators(cause.batch);
    member->reduction.reset();
    note_write(*member);
  }
}

void PartitionTree::make_way(const Cause& cause, Member& member, const detail::Reducer& reducer) {
  if (member.reduction && &member.reduction->reducer() == &reducer)
    return member.reduction->merge_pairs(cause);
  const auto interferes = [&](const Member* other) { return other->overlaps(member); };
  if (std::ranges::any_of(reducing_, interferes)) end_reductions(cause);
}

Access PartitionTree::reduce(const Cause& cause, Member& member, const detail::Reducer& reducer,
                             std::optional<int> rank, std::span<const Access> accesses) {
  if (!member.reduction) {
    member.reduction.emplace(reducer, cause.site);
    reducing_.push_back(&member);
    ++changes_;
    keep(member.partition);
  }
  return member.reduction->next_accumulator(cause, *member.datum, rank, accesses);
}

void PartitionTree::settle(const Cause& cause) { has_home() ? update(cause, root_) : end_reductions(cause); }

bool PartitionTree::is_settled() const {
  return reducing_.empty() && (root_.updated_at == clock_ || !has_home());
}

}  // namespace orrery::api

#include "flow/children.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/counting_event.hpp"
#include "engine/handles.hpp"
#include "support/messages.hpp"

namespace orrery::api {
namespace {

using core::Operand;
using detail::Ordering;

bool changes(Mode mode) { return mode == Mode::reduce || includes(mode, Mode::write); }

bool is_distributed(const Datum& datum) {
  const Member* member = member_if_any(datum);
  return datum.has_owner || (member != nullptr && member->tree->is_distributed());
}

bool is_in_a_copy(const Datum& datum) {
  const Member* member = member_if_any(datum);
  return member != nullptr && member->tree->root().datum->is_stand_in;
}

/// A halo of a part reaches into its neighbours, which a copy of that part does not have.
bool is_same_in_copy(const Member* whole, bool has_halos) {
  return whole == nullptr || whole->partition == nullptr || (!has_halos && whole->box == whole->own);
}

bool has_halos(const Split& how) {
  return how.halo != 0 || std::ranges::any_of(how.axes, [](const AxisSplit& axis) { return axis.halo != 0; });
}

Box all_of(const Datum& datum) { return Box::of(datum.layout->extents()); }

}  // namespace

const Operand* Children::operand_for(const Datum& datum, const detail::Reducer* reducer) const {
  const std::uint64_t identity = datum.identity;
  const Operand* found = std::ranges::find_if(parent_.operands, [&](const Operand& operand) {
    const Datum& own = *operand.datum;
    return operand.mode != Mode::scratch && !own.is_foreign &&
           (&own == &datum || (identity != 0 && own.identity == identity &&
                               (own.accumulates == nullptr || own.accumulates == reducer)));
  });
  return found != parent_.operands.end() ? found : nullptr;
}

const Operand* Children::operand_above(const Member& member) const {
  bool has_halos = false;
  for (const Member* part = &member; part->partition != nullptr; part = part->partition->parent) {
    has_halos |= part->box != part->own;
    const Member& whole = *part->partition->parent;
    if (const Operand* operand = operand_for(*whole.datum))
      return is_same_in_copy(&whole, has_halos) && !whole.box.is_empty() ? operand : nullptr;
  }
  return nullptr;
}

bool Children::belongs_to_parent(const Datum& datum) const {
  const Member* member = member_if_any(datum);
  return operand_for(datum) != nullptr || (member != nullptr && operand_above(*member) != nullptr);
}

std::shared_ptr<Children::Copies> Children::copies(bool makes_them) {
  core::Submission submission{flow_.engine()};
  core::Frame* frame = makes_them ? &submission.frame() : core::Frame::of(parent_);
  if (frame == nullptr) return nullptr;
  if (const auto* known = std::any_cast<std::shared_ptr<Copies>>(&frame->remark)) return *known;
  if (!makes_them) return nullptr;
  const auto made = std::make_shared<Copies>();
  frame->remark = made;
  frame->last_call = [children = *this, made] {
    for (const Copy& copy : made->all) children.copy_back(copy);
  };
  return made;
}

Children::Copy* Children::copy_of(const Operand& operand, bool makes_it) {
  // A copy gives its operand an identity, so most children need not look.
  const std::shared_ptr<Copies> shared =
      makes_it || operand.datum->identity != 0 ? copies(makes_it) : nullptr;
  if (!shared) return nullptr;
  const std::scoped_lock lock{shared->mutex};
  if (const auto known = std::ranges::find(shared->all, &operand, &Copy::operand); known != shared->all.end())
    return &*known;
  if (!makes_it) return nullptr;
  Datum& datum = flow_.data().create_like(*operand.datum, std::nullopt);
  datum.name.made_at = operand.datum->name.made_at;
  core::stand_in(datum, core::identity_of(*operand.datum));
  Copy& made = shared->all.emplace_back(Copy{&operand, count_references(flow_.shared_from_this(), datum)});
  flow_.expand_together([&](TaskExpander& /*expander*/, Batch& batch) {
    const Box box = all_of(datum);
    copy_box({batch, flow_.data(), parent_.site}, {*operand.datum, box, Ordering::nested}, {datum, box},
             Rest::replaced);
  });
  return &made;
}

void Children::copy_back(const Copy& copy) const {
  const Member* root = member_if_any(*copy.datum);
  flow_.expand_together([&](TaskExpander& expander, Batch& batch) {
    if (copy.operand->writes() &&
        (root == nullptr || !root->tree->is_split() || root->tree->has_been_written())) {
      expander.prepare({copy.datum.get(), Mode::read}, parent_.site);
      const Box box = all_of(*copy.datum);
      copy_box({batch, flow_.data(), parent_.site}, {*copy.datum, box},
               {*copy.operand->datum, box, Ordering::nested}, Rest::replaced);
    }
    if (root != nullptr) root->tree->has_ended = true;
  });
}

const Reference& Children::part_of_copy(const Member& member, const Operand& operand) {
  Copy& copy = *copy_of(operand, true);
  if (operand_for(*member.datum) == &operand) return copy.datum;
  const Partition& partition = *member.partition;
  const Reference& whole = part_of_copy(*partition.parent, operand);
  const std::scoped_lock lock{copies(true)->mutex};
  Parts& parts = copy.splits[&partition];
  if (parts.empty()) {
    Split how{.corners = partition.key.corners};
    for (const auto& axis : partition.key.axes) how.axes.push_back(axis.value_or(AxisSplit{}));
    parts = split_in_order(whole, how);
    for (std::size_t number = 0; number < parts.size(); ++number) {
      Datum& part = *parts[number].first;
      if (!part.is_stand_in) core::stand_in(part, core::identity_of(*partition.parts[number].datum));
    }
  }
  return parts[&member - partition.parts.data()].first;
}

std::optional<Parts> Children::split(const Datum& whole, const Split& how) {
  const Operand* operand = operand_for(whole);
  if (operand == nullptr || !how.owners.empty() || !is_same_in_copy(member_if_any(whole), has_halos(how)) ||
      all_of(whole).is_empty())
    return std::nullopt;
  // Children may go on to write such data, after all the tasks so far.
  if (!operand->writes() && operand->datum == &whole && !is_distributed(whole) && !is_in_a_copy(whole))
    return std::nullopt;
  const Access use{operand->datum, operand->writes() ? Mode::write : Mode::read, Ordering::nested};
  if (const core::Submission lock{flow_.engine()}; !core::Frame::admits(parent_, {&use, 1}, {}))
    return std::nullopt;
  return split_in_order(copy_of(*operand, true)->datum, how);
}

bool Children::translate(const char* name, std::source_location site, std::span<Access> accesses) {
  const auto refuse = [&](std::string_view reason) {
    throw UsageError{fmt::format("'{}' ({}) {}", name, core::place_in_source(site), reason)};
  };
  const auto is_changed = [&](const Datum* datum) {
    return std::ranges::any_of(accesses, [datum](const Access& other) {
      return other.datum == datum && other.mode != Mode::scratch && changes(other.mode);
    });
  };
  // For each access, the operand that covers it, and whether it is to a part of that operand.
  core::SmallArray<std::pair<const Operand*, bool>, 8> covers;
  covers.reset(accesses.size());
  bool is_covered = false;
  bool uses_copy = false;
  for (std::size_t at = 0; const Access& access : accesses) {
    auto& [operand, is_part] = covers[at++] = {nullptr, false};
    const Datum& datum = flow_.checked(access.datum);
    if (access.order == Ordering::none || datum.is_foreign) return false;
    if (access.mode == Mode::scratch) continue;
    const Member* member = member_if_any(datum);
    operand = operand_for(datum, access.reducer);
    is_part = operand == nullptr && member != nullptr;
    if (is_part) operand = operand_above(*member);
    const Copy* copy = operand != nullptr ? copy_of(*operand, false) : nullptr;
    // The kernel has split the operand itself, so this is a part of the copy already.
    const bool is_in_copy = is_part && copy != nullptr && member->tree->root().datum == copy->datum.get();
    if (operand != nullptr && !operand->writes() && is_changed(&datum)) {
      if (is_in_copy) refuse("writes a part of data that its parent only reads");
      operand = nullptr;
    }
    if (operand == nullptr && is_distributed(datum)) return false;
    is_covered |= operand != nullptr;
    uses_copy |= operand != nullptr && copy != nullptr;
    if (is_in_copy) operand = nullptr;
  }
  if (!is_covered) return false;

  bool is_bound = uses_copy;
  for (std::size_t at = 0; at < accesses.size(); ++at) {
    const auto [operand, is_part] = covers[at];
    if (operand == nullptr) continue;
    const Datum& own = *operand->datum;
    is_bound |= is_part || accesses[at].mode == Mode::reduce || own.has_owner || own.member != nullptr ||
                own.is_stand_in;
  }
  // Otherwise the graph can still move the child to the end of the order, once it knows that it must.
  if (is_bound) {
    std::vector<Access> trial{accesses.begin(), accesses.end()};
    for (std::size_t at = 0; at < trial.size(); ++at) {
      if (const Operand* operand = covers[at].first)
        trial[at] = {operand->datum, changes(trial[at].mode) ? Mode::write : Mode::read, Ordering::nested};
    }
    core::Submission submission{flow_.engine()};
    if (uses_copy && !core::Frame::admits(parent_, trial, {}))
      refuse(
          "uses parts of its parent's operand, and so cannot wait for an event or for a later task: make all "
          "its data operands of the parent");
    if (!submission.keeps_place(name, site, trial)) return false;
  }

  for (std::size_t at = 0; at < accesses.size(); ++at) {
    if (const auto [operand, is_part] = covers[at]; operand != nullptr && is_part)
      accesses[at].datum = part_of_copy(*member_if_any(*accesses[at].datum), *operand).get();
  }
  for (std::size_t at = 0; at < accesses.size(); ++at) {
    const auto [operand, is_part] = covers[at];
    if (operand == nullptr || is_part) continue;
    const Copy* copy = copy_of(*operand, false);
    accesses[at].datum = copy != nullptr ? copy->datum.get() : operand->datum;
    if (copy == nullptr) accesses[at].order = Ordering::nested;
  }
  return true;
}

bool Children::submit(const detail::Task& task) {
  if (task.links != nullptr) {
    // A task that waits for an event goes to the end of the order.
    const auto waits = [](const detail::Condition& after) {
      return after.counting_event->count() < after.count;
    };
    if (std::ranges::any_of(task.links->after, waits)) return false;
  }
  core::SmallArray<Access, 8> accesses;
  accesses.reset(task.accesses.size());
  std::ranges::copy(task.accesses, accesses.begin());
  if (!translate(task.name, task.site, accesses)) return false;
  detail::Task child = task;
  child.accesses = accesses;
  child.is_local = true;
  flow_.submit(child, false);
  return true;
}

std::optional<Access> Children::redirect(const char* call, std::source_location site, Access access) {
  return translate(call, site, {&access, 1}) ? std::optional{access} : std::nullopt;
}

}  // namespace orrery::api

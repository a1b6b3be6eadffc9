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

[[noreturn]] void refuse(const char* name, std::source_location site, std::string_view reason) {
  throw UsageError{fmt::format("'{}' ({}) {}", name, core::place_in_source(site), reason)};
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
    for (Copy& copy : made->all) {
      children.copy_back(copy);
      if (const Member* root = member_if_any(*copy.datum)) root->tree->has_ended = true;
    }
  };
  return made;
}

std::unique_lock<std::mutex> Children::lock_out_team() {
  return parent_.width > 1 ? std::unique_lock{copies(true)->mutex} : std::unique_lock<std::mutex>{};
}

Children::Copy* Children::copy_of(const Operand& operand, bool makes_it) {
  // A copy gives its operand an identity, so most children need not look.
  const std::shared_ptr<Copies> shared =
      makes_it || operand.datum->identity != 0 ? copies(makes_it) : nullptr;
  if (!shared) return nullptr;
  if (const auto known = std::ranges::find(shared->all, &operand, &Copy::operand); known != shared->all.end())
    return &*known;
  if (!makes_it) return nullptr;
  Datum& datum = flow_.data().create_like(*operand.datum, std::nullopt);
  datum.name.made_at = operand.datum->name.made_at;
  core::stand_in(datum, core::identity_of(*operand.datum));
  return &shared->all.emplace_back(Copy{&operand, count_references(flow_.shared_from_this(), datum)});
}

void Children::copy_in(Copy& copy) const {
  if (!std::exchange(copy.is_stale, false)) return;
  flow_.expand_together([&](TaskExpander& expander, Batch& batch) {
    expander.prepare({copy.datum.get(), Mode::write}, parent_.site);
    const Box box = all_of(*copy.datum);
    copy_box({batch, flow_.data(), parent_.site}, {*copy.operand->datum, box, Ordering::nested},
             {*copy.datum, box}, Rest::replaced);
  });
}

void Children::copy_back(Copy& copy) const {
  if (!std::exchange(copy.is_dirty, false)) return;
  flow_.expand_together([&](TaskExpander& expander, Batch& batch) {
    expander.prepare({copy.datum.get(), Mode::read}, parent_.site);
    const Box box = all_of(*copy.datum);
    copy_box({batch, flow_.data(), parent_.site}, {*copy.datum, box},
             {*copy.operand->datum, box, Ordering::nested}, Rest::replaced);
  });
}

const Reference& Children::part_of_copy(const Member& member, const Operand& operand) {
  Copy& copy = *copy_of(operand, true);
  if (operand_for(*member.datum) == &operand) return copy.datum;
  const Partition& partition = *member.partition;
  const Reference& whole = part_of_copy(*partition.parent, operand);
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
  if (operand == nullptr || !how.owners.empty() || all_of(whole).is_empty()) return std::nullopt;
  if (!is_same_in_copy(member_if_any(whole), has_halos(how))) {
    if (!is_distributed(whole)) return std::nullopt;
    throw UsageError{
        "a task cannot split its operand if that is a distributed part, and it or the new parts have halos: "
        "split it outside the task, and give the task those parts"};
  }
  // Children may go on to write such data, after all the tasks so far.
  if (!operand->writes() && operand->datum == &whole && !is_distributed(whole) && !is_in_a_copy(whole))
    return std::nullopt;
  const Access use{operand->datum, operand->writes() ? Mode::write : Mode::read, Ordering::nested};
  if (const core::Submission lock{flow_.engine()}; !lock.admits({&use, 1})) return std::nullopt;
  const auto alone = lock_out_team();
  return split_in_order(copy_of(*operand, true)->datum, how);
}

bool Children::keeps_place(const char* name, std::source_location site, std::span<const Access> accesses) {
  // The tasks that bring its other data up to date come first, since the child would have to follow them.
  std::vector<Access> others;
  for (const Access& access : accesses) {
    if (access.mode < Mode::scratch && TaskExpander::concerns(access))
      others.push_back({access.datum, includes(access.mode, Mode::read) ? Mode::read : Mode::watch});
  }
  bool keeps = false;
  flow_.commit_alone(others, site, [&](core::Submission& submission) {
    keeps = submission.keeps_place(name, site, accesses);
    return Ticket{};
  });
  return keeps;
}

std::optional<Children::Cover> Children::cover_of(const char* name, std::source_location site,
                                                  const Access& access, std::span<const Access> all) {
  const Datum& datum = flow_.checked(access.datum);
  if (access.order == Ordering::none || datum.is_foreign) return std::nullopt;
  if (access.mode == Mode::scratch) return Cover{};
  Cover cover{operand_for(datum, access.reducer)};
  if (const Member* member = member_if_any(datum); cover.operand == nullptr && member != nullptr) {
    cover.operand = operand_above(*member);
    const Copy* copy = cover.operand != nullptr ? copy_of(*cover.operand, false) : nullptr;
    cover.way =
        copy != nullptr && member->tree->root().datum == copy->datum.get() ? Way::part_of_copy : Way::part;
  }
  const auto changes_it = [&](const Access& other) {
    return other.datum == &datum && other.mode != Mode::scratch && changes(other.mode);
  };
  if (cover.operand != nullptr && (cover.operand->writes() || std::ranges::none_of(all, changes_it)))
    return cover;
  if (cover.way == Way::part_of_copy) refuse(name, site, "writes a part of data that its parent only reads");
  if (is_distributed(datum)) {
    refuse(name, site,
           fmt::format("uses {}, which is distributed. That is not allowed inside a task, unless that task "
                       "has the data as an operand, in a mode that covers this use",
                       datum.name.text()));
  }
  return Cover{};
}

bool Children::is_first_user(const Operand& operand) {
  core::Submission submission{flow_.engine()};
  return submission.frame().use_of(operand.datum)->order.writer.node == nullptr;
}

void Children::apply(const Cover& cover, bool uses_copy, Access& access) {
  const Operand& operand = *cover.operand;
  Copy* copy = copy_of(operand, uses_copy);
  if (uses_copy) {
    if (cover.way == Way::part) access.datum = part_of_copy(*member_if_any(*access.datum), operand).get();
    if (cover.way == Way::whole) access.datum = copy->datum.get();
    copy_in(*copy);
    copy->is_dirty |= changes(access.mode);
    return;
  }
  // With nothing left to do after it, a child that is a tail call can take its parent's place for good.
  if (copy != nullptr) {
    copy_back(*copy);
    copy->is_stale |= changes(access.mode);
  }
  if (operand.datum->accumulates != nullptr && is_first_user(operand)) access.mode = Mode::read_write;
  access.datum = operand.datum;
  access.order = Ordering::nested;
}

bool Children::translate(const char* name, std::source_location site, std::span<Access> accesses,
                         bool awaits_event) {
  core::SmallArray<Cover, 8> covers;
  covers.reset(accesses.size());
  for (std::size_t at = 0; at < accesses.size(); ++at) {
    const std::optional<Cover> cover = cover_of(name, site, accesses[at], accesses);
    if (!cover) return false;
    covers[at] = *cover;
  }
  if (std::ranges::none_of(covers, &Cover::operand)) return false;

  // The graph can move a child on plain data to the end of the order by itself, once it knows that it must.
  const auto is_bound = [&](const Cover& cover) {
    const Datum* own = cover.operand != nullptr ? cover.operand->datum : nullptr;
    return own != nullptr &&
           (cover.way != Way::whole || accesses[&cover - covers.begin()].mode == Mode::reduce ||
            own->has_owner || own->member != nullptr || own->is_stand_in);
  };
  if (awaits_event || std::ranges::any_of(covers, is_bound)) {
    std::vector<Access> trial;
    for (std::size_t at = 0; at < accesses.size(); ++at) {
      const auto [operand, way] = covers[at];
      if (operand == nullptr || way == Way::part_of_copy) trial.push_back(accesses[at]);
      if (operand != nullptr)
        trial.push_back(
            {operand->datum, changes(accesses[at].mode) ? Mode::write : Mode::read, Ordering::nested});
    }
    if (awaits_event || !keeps_place(name, site, trial)) {
      if (std::ranges::find(covers, Way::part_of_copy, &Cover::way) == covers.end()) return false;
      refuse(name, site,
             "uses parts that its parent has made of an operand, and so cannot wait for an event or for a "
             "later task: make all its data operands of the parent");
    }
  }

  for (std::size_t at = 0; at < accesses.size(); ++at) {
    const auto is_part_of_it = [&](const Cover& other) {
      return other.operand == covers[at].operand && other.way != Way::whole;
    };
    if (covers[at].operand != nullptr)
      apply(covers[at], std::ranges::any_of(covers, is_part_of_it), accesses[at]);
  }
  return true;
}

bool Children::submit(const detail::Task& task) {
  const auto is_open = [](const detail::Condition& after) {
    return after.counting_event->count() < after.count;
  };
  const bool awaits_event = task.links != nullptr && std::ranges::any_of(task.links->after, is_open);
  core::SmallArray<Access, 8> accesses;
  accesses.reset(task.accesses.size());
  std::ranges::copy(task.accesses, accesses.begin());
  const auto alone = lock_out_team();
  if (!translate(task.name, task.site, accesses, awaits_event)) return false;
  detail::Task child = task;
  child.accesses = accesses;
  child.is_local = true;
  flow_.submit(child, false);
  return true;
}

std::optional<Access> Children::redirect(const char* call, std::source_location site, Access access) {
  const auto alone = lock_out_team();
  return translate(call, site, {&access, 1}, false) ? std::optional{access} : std::nullopt;
}

}  // namespace orrery::api

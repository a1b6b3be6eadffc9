#include "derived/composer.hpp"

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

void before_use(const Family::Cause& cause, Access access) {
  Member* member = access.datum->member;
  if (member == nullptr) return;
  includes(access.mode, Mode::read) ? member->family->update(cause, *member)
                                    : member->family->end_reductions(cause);
}

void after_use(const Family::Cause& cause, std::span<const Access> accesses) {
  const auto written = [](const Access& access) {
    return includes(access.mode, Mode::write) ? access.datum->member.load() : nullptr;
  };
  for (const Access& access : accesses) {
    if (Member* member = written(access))
      member->family->note_write(*member, includes(access.mode, Mode::discard));
  }
  for (const Access& access : accesses) {
    if (const Member* member = written(access)) Family::free_obsolete(cause, *member);
  }
}

}  // namespace

void Composer::set_router(Router* router) {
  const std::scoped_lock lock{mutex_};
  router_ = router;
}

Member& Composer::member_of(Datum& datum) {
  if (Member* member = datum.member) return *member;
  const std::uint64_t number = ++families_made_;
  return families_.try_emplace(number, datum, number).first->second.root();
}

void Composer::check(const detail::Task& task) {
  for (const Access& access : task.accesses) {
    if (access.mode == Mode::scratch || !concerns(access)) continue;
    const Member& member = member_of(*access.datum);
    const bool reduces = access.mode == Mode::reduce;
    if (skipping_scopes_ != 0 && (reduces || member.family->is_split()) &&
        member.family->is_distributed(*router_)) {
      throw UsageError{
          "distributed data cannot be used in parts, or reduced into, while ranks may skip tasks"};
    }
    for (const Access& other : task.accesses) {
      if (!reduces || other.mode != Mode::reduce ||
          (other.datum == access.datum && other.reducer == access.reducer))
        continue;
      if (member.overlaps(member_of(*other.datum)))
        throw UsageError{"a task cannot make two different reductions into the same data"};
    }
  }
}

void Composer::submit(const detail::Task& task) {
  const std::scoped_lock lock{mutex_};
  check(task);
  const Family::Cause cause{*router_, task.site, task.options.priority};
  std::vector<Access> accesses{task.accesses.begin(), task.accesses.end()};
  detail::Task plain = task;
  plain.accesses = accesses;

  for (const Access& access : accesses) {
    if (access.mode < Mode::scratch) before_use(cause, access);
    if (access.mode == Mode::reduce)
      access.datum->member.load()->family->make_way(cause, *access.datum->member, *access.reducer);
  }
  std::vector<std::shared_ptr<Datum>> scratch;
  for (Access& access : accesses) {
    if (access.mode == Mode::scratch) {
      access.datum = scratch.emplace_back(router_->create(access.datum->layout->twin(), std::nullopt)).get();
    } else if (access.mode == Mode::reduce) {
      const bool is_distributed = router_->owner(*access.datum).has_value();
      if (is_distributed) plain.options.rank = router_->rank_for(task);
      Member& target = member_of(*access.datum);
      access = {&target.family->reduce(cause, target, *access.reducer,
                                       is_distributed ? plain.options.rank : std::nullopt),
                Mode::commute};
    }
  }
  if (!router_->route(plain)) {
    // Rank-local data is written only where the task runs.
    std::erase_if(accesses, [&](const Access& access) {
      const Member* member = access.datum->member;
      return member == nullptr || !member->family->is_distributed(*router_);
    });
  }
  after_use(cause, accesses);
}

std::vector<Family::Part> Composer::split(Datum& parent, const Split& how) {
  const std::scoped_lock lock{mutex_};
  if (router_ == nullptr) throw UsageError{"the handle's runtime has ended"};
  Member& member = member_of(parent);
  return member.family->split(*router_, member, how);
}

void Composer::prepare(Access access, std::source_location site) {
  if (!concerns(access)) return;
  const std::scoped_lock lock{mutex_};
  before_use({*router_, site}, access);
  after_use({*router_, site}, {&access, 1});
}

bool Composer::prepare_alone(Access access, std::source_location site) {
  if (!concerns(access)) return true;
  const std::scoped_lock lock{mutex_};
  const Member& member = *access.datum->member;
  if (member.family->is_distributed(*router_)) {
    return member.family->is_up_to_date(member) &&
           !(member.family->is_split() && includes(access.mode, Mode::write));
  }
  prepare(access, site);
  return true;
}

void Composer::prepare_wait() {
  const std::scoped_lock lock{mutex_};
  const Family::Cause cause{*router_, std::source_location::current()};
  for (auto& [number, family] : families_) {
    family.root().datum->host_home ? family.update(cause, family.root()) : family.end_reductions(cause);
  }
}

void Composer::note_failure() {
  const std::scoped_lock lock{mutex_};
  for (auto& [number, family] : families_) family.note_failure();
}

void Composer::set_skipping(bool may_skip) {
  const std::scoped_lock lock{mutex_};
  skipping_scopes_ += may_skip ? 1 : -1;
  for (auto& [number, family] : families_) {
    if (may_skip && family.is_distributed(*router_))
      family.end_reductions({*router_, std::source_location::current()});
  }
}

void Composer::forget(Datum& root, bool keeps_contents) {
  const std::scoped_lock lock{mutex_};
  Family& family = *root.member.load()->family;
  if (keeps_contents && router_ != nullptr)
    family.update({*router_, std::source_location::current()}, family.root());
  families_.erase(family.number());
}

}  // namespace orrery::core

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
    if (Member* member = written(access)) member->family->note_write(*member);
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

void Composer::submit(const detail::Task& task) {
  const std::scoped_lock lock{mutex_};
  const Family::Cause cause{*router_, task.site, task.options.priority};
  std::vector<Access> accesses{task.accesses.begin(), task.accesses.end()};
  detail::Task plain = task;
  plain.accesses = accesses;

  for (const Access& access : accesses) {
    if (access.mode < Mode::scratch) before_use(cause, access);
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
  router_->route(plain);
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

void Composer::forget(Datum& root) {
  const std::scoped_lock lock{mutex_};
  Family& family = *root.member.load()->family;
  if (root.borrowed && router_ != nullptr)
    family.update({*router_, std::source_location::current()}, family.root());
  families_.erase(family.number());
}

}  // namespace orrery::core

#include "derived/task_expander.hpp"

#include <algorithm>
#include <utility>

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

// A single orphan is kept whatever its size. Tiny ones cost their bookkeeping.
constexpr std::size_t most_orphan_bytes = 16 << 20;
constexpr std::size_t least_orphan_bytes = 16 << 10;

void before_use(const Cause& cause, Access access) {
  Member* member = access.datum->member;
  if (member == nullptr) return;
  includes(access.mode, Mode::read) ? member->family->update(cause, *member)
                                    : member->family->end_reductions(cause);
}

void after_use(const Cause& cause, std::span<const Access> accesses) {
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
  destroy_orphans();
  router_ = router;
}

Member& Composer::member_of(Datum& datum) {
  if (Member* member = datum.member) return *member;
  return families_.try_emplace(&datum, datum).first->second.root();
}

void Composer::review(Family& family) {
  if (family.is_settled()) {
    unsettled_.erase(std::exchange(family.unsettled_since, 0));
  } else if (family.unsettled_since == 0) {
    family.unsettled_since = ++unsettlings_;
    unsettled_.emplace(unsettlings_, &family);
  }
}

void Composer::check(const detail::Task& task) {
  for (const Access& access : task.accesses) {
    if (access.mode == Mode::scratch || !concerns(access)) continue;
    const Member& member = member_of(*access.datum);
    const bool reduces = access.mode == Mode::reduce;
    if (member.family->is_distributed()) {
      router_->check_collective("submitting a task on distributed data");
      if (skipping_scopes_ != 0 && (reduces || member.family->is_split())) {
        throw UsageError{
            "distributed data cannot be used in parts, or reduced into, while ranks may skip tasks"};
      }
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
  const Cause cause{*router_, task.site, task.options.priority};
  std::vector<Access> accesses{task.accesses.begin(), task.accesses.end()};
  detail::Task plain = task;
  plain.accesses = accesses;

  std::vector<Family*> families;
  for (const Access& access : accesses) {
    const Member* member = access.datum->member;
    if (member == nullptr || access.mode == Mode::scratch) continue;
    families.push_back(member->family);
    access.mode == Mode::reduce ? member->family->make_way(cause, *member, *access.reducer)
                                : before_use(cause, access);
  }
  std::vector<std::shared_ptr<Datum>> scratch;
  for (Access& access : accesses) {
    if (access.mode == Mode::scratch) {
      access.datum = scratch.emplace_back(router_->create(access.datum->layout->twin(), std::nullopt)).get();
    } else if (access.mode == Mode::reduce) {
      const bool is_distributed = access.datum->has_owner;
      if (is_distributed) plain.options.rank = router_->rank_for(task);
      Member& target = member_of(*access.datum);
      access = {&target.family->reduce(cause, target, *access.reducer,
                                       is_distributed ? plain.options.rank : std::nullopt),
                Mode::commute};
      review(*target.family);
    }
  }
  if (!router_->route(plain)) {
    // Rank-local data is written only where the task runs.
    std::erase_if(accesses, [&](const Access& access) {
      const Member* member = access.datum->member;
      return member == nullptr || !member->family->is_distributed();
    });
  }
  after_use(cause, accesses);
  for (Family* family : families) review(*family);
}

Partition& Composer::split(Datum& parent, const Split& how) {
  const std::scoped_lock lock{mutex_};
  if (router_ == nullptr) throw UsageError{"the handle's runtime has ended"};
  Member& member = member_of(parent);
  Family& family = *member.family;
  const bool was_distributed = family.is_distributed();
  if (was_distributed || !how.owners.empty()) router_->check_collective("splitting distributed data");
  Partition& partition = family.split({*router_, parent.name.made_at}, member, how);
  // While the family was rank-local, it may have taken another place on each rank.
  if (family.is_distributed() != was_distributed) unsettled_.erase(std::exchange(family.unsettled_since, 0));
  review(family);
  return partition;
}

void Composer::release(Partition& partition) {
  const std::scoped_lock lock{mutex_};
  Family::release(partition);
}

Composer::Lock Composer::prepare(Access access, std::source_location site) {
  if (!concerns(access)) return {};
  Lock lock{mutex_};
  Family& family = *member_of(*access.datum).family;
  if (family.is_distributed()) router_->check_collective("moving distributed data");
  before_use({*router_, site}, access);
  after_use({*router_, site}, {&access, 1});
  review(family);
  return lock;
}

std::optional<Composer::Lock> Composer::prepare_alone(Access access, std::source_location site) {
  if (!concerns(access)) return Lock{};
  Lock lock{mutex_};
  const Member& member = *access.datum->member;
  const Family& family = *member.family;
  if (!family.is_distributed()) return prepare(access, site);
  if (!family.is_up_to_date(member) || (family.is_split() && includes(access.mode, Mode::write)))
    return std::nullopt;
  return lock;
}

void Composer::prepare_wait() {
  const std::scoped_lock lock{mutex_};
  while (!unsettled_.empty()) {
    Family& family = *unsettled_.begin()->second;
    family.settle({*router_, family.root().datum->name.made_at});
    review(family);
  }
  destroy_orphans();
  orphans_ = {};
}

bool Composer::has_unsettled() {
  const std::scoped_lock lock{mutex_};
  return !unsettled_.empty();
}

void Composer::set_skipping(bool may_skip) {
  const std::scoped_lock lock{mutex_};
  skipping_scopes_ += may_skip ? 1 : -1;
  for (auto entry = unsettled_.begin(); may_skip && entry != unsettled_.end();) {
    Family& family = *entry++->second;
    if (!family.is_distributed()) continue;
    family.end_reductions({*router_, family.root().datum->name.made_at});
    review(family);
  }
}

bool Composer::forget(Datum& root, bool keeps_contents) {
  const std::scoped_lock lock{mutex_};
  Family& family = *root.member.load()->family;
  if (router_ != nullptr) {
    if (keeps_contents || root.is_lent_elsewhere) {
      family.update({*router_, root.name.made_at}, family.root());
    } else if (family.is_distributed() && !family.is_settled() && adopt_orphan(root)) {
      return false;
    }
  }
  erase(family);
  return true;
}

/// A loop that never waits must not pile orphans up. Past the bound none is kept until the next wait, so
/// ranks that drop the same handles agree in whatever order they drop them.
bool Composer::adopt_orphan(Datum& root) {
  ++orphans_.count;
  orphans_.bytes += std::max(root.layout->declared_bytes(), least_orphan_bytes);
  if (orphans_.count > 1 && orphans_.bytes > most_orphan_bytes) {
    destroy_orphans();
    return false;
  }
  orphans_.roots.push_back(&root);
  return true;
}

void Composer::destroy_orphans() {
  for (Datum* root : std::exchange(orphans_.roots, {})) {
    erase(*root->member.load()->family);
    router_->destroy(*root);
  }
}

void Composer::erase(Family& family) {
  unsettled_.erase(family.unsettled_since);
  families_.erase(family.root().datum);
}

}  // namespace orrery::core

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
  includes(access.mode, Mode::read) ? member->tree->update(cause, *member)
                                    : member->tree->end_reductions(cause);
}

void after_use(const Cause& cause, std::span<const Access> accesses) {
  const auto written = [](const Access& access) {
    return includes(access.mode, Mode::write) ? access.datum->member.load() : nullptr;
  };
  for (const Access& access : accesses) {
    if (Member* member = written(access))
      member->tree->note_write(*member, includes(access.mode, Mode::discard));
  }
  for (const Access& access : accesses) {
    if (const Member* member = written(access)) PartitionTree::free_obsolete(cause, *member);
  }
}

}  // namespace

void TaskExpander::set_router(Router* router) {
  const std::scoped_lock lock{mutex_};
  destroy_orphans();
  router_ = router;
}

Member& TaskExpander::member_of(Datum& datum) {
  if (Member* member = datum.member) return *member;
  return trees_.try_emplace(&datum, datum).first->second.root();
}

void TaskExpander::review(PartitionTree& tree) {
  if (tree.is_settled()) {
    unsettled_.erase(std::exchange(tree.unsettled_since, 0));
  } else if (tree.unsettled_since == 0) {
    tree.unsettled_since = ++unsettlings_;
    unsettled_.emplace(unsettlings_, &tree);
  }
}

void TaskExpander::check(const detail::Task& task) {
  for (const Access& access : task.accesses) {
    if (access.mode == Mode::scratch || !concerns(access)) continue;
    const Member& member = member_of(*access.datum);
    const bool reduces = access.mode == Mode::reduce;
    if (member.tree->is_distributed()) {
      router_->check_collective("submitting a task on distributed data");
      if (skipping_scopes_ != 0 && (reduces || member.tree->is_split())) {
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

void TaskExpander::submit(const detail::Task& task) {
  const std::scoped_lock lock{mutex_};
  check(task);
  const Cause cause{*router_, task.site, task.options.priority};
  std::vector<Access> accesses{task.accesses.begin(), task.accesses.end()};
  detail::Task plain = task;
  plain.accesses = accesses;

  std::vector<PartitionTree*> trees;
  for (const Access& access : accesses) {
    const Member* member = access.datum->member;
    if (member == nullptr || access.mode == Mode::scratch) continue;
    trees.push_back(member->tree);
    access.mode == Mode::reduce ? member->tree->make_way(cause, *member, *access.reducer)
                                : before_use(cause, access);
  }
  std::vector<std::shared_ptr<Datum>> scratch;
  for (Access& access : accesses) {
    if (access.mode == Mode::scratch) {
      access.datum =
          scratch.emplace_back(router_->create(access.datum->layout->clone_shape(), std::nullopt)).get();
    } else if (access.mode == Mode::reduce) {
      const bool is_distributed = access.datum->has_owner;
      if (is_distributed) plain.options.rank = router_->rank_for(task);
      Member& target = member_of(*access.datum);
      access = {&target.tree->reduce(cause, target, *access.reducer,
                                     is_distributed ? plain.options.rank : std::nullopt),
                Mode::commute};
      review(*target.tree);
    }
  }
  if (!router_->route(plain)) {
    // Rank-local data is written only where the task runs.
    std::erase_if(accesses, [&](const Access& access) {
      const Member* member = access.datum->member;
      return member == nullptr || !member->tree->is_distributed();
    });
  }
  after_use(cause, accesses);
  for (PartitionTree* tree : trees) review(*tree);
}

Partition& TaskExpander::split(Datum& parent, const Split& how) {
  const std::scoped_lock lock{mutex_};
  if (router_ == nullptr) throw UsageError{"the handle's runtime has ended"};
  Member& member = member_of(parent);
  PartitionTree& tree = *member.tree;
  const bool was_distributed = tree.is_distributed();
  if (was_distributed || !how.owners.empty()) router_->check_collective("splitting distributed data");
  Partition& partition = tree.split({*router_, parent.name.made_at}, member, how);
  // While the partition tree was rank-local, it may have taken another place on each rank.
  if (tree.is_distributed() != was_distributed) unsettled_.erase(std::exchange(tree.unsettled_since, 0));
  review(tree);
  return partition;
}

void TaskExpander::release(Partition& partition) {
  const std::scoped_lock lock{mutex_};
  PartitionTree::release(partition);
}

TaskExpander::Lock TaskExpander::prepare(Access access, std::source_location site) {
  if (!concerns(access)) return {};
  Lock lock{mutex_};
  PartitionTree& tree = *member_of(*access.datum).tree;
  if (tree.is_distributed()) router_->check_collective("moving distributed data");
  before_use({*router_, site}, access);
  after_use({*router_, site}, {&access, 1});
  review(tree);
  return lock;
}

std::optional<TaskExpander::Lock> TaskExpander::prepare_alone(Access access, std::source_location site) {
  if (!concerns(access)) return Lock{};
  Lock lock{mutex_};
  const Member& member = *access.datum->member;
  const PartitionTree& tree = *member.tree;
  if (!tree.is_distributed()) return prepare(access, site);
  if (!tree.is_up_to_date(member) || (tree.is_split() && includes(access.mode, Mode::write)))
    return std::nullopt;
  return lock;
}

void TaskExpander::prepare_wait() {
  const std::scoped_lock lock{mutex_};
  while (!unsettled_.empty()) {
    PartitionTree& tree = *unsettled_.begin()->second;
    tree.settle({*router_, tree.root().datum->name.made_at});
    review(tree);
  }
  destroy_orphans();
  orphans_ = {};
}

bool TaskExpander::has_unsettled() {
  const std::scoped_lock lock{mutex_};
  return !unsettled_.empty();
}

void TaskExpander::set_skipping(bool may_skip) {
  const std::scoped_lock lock{mutex_};
  skipping_scopes_ += may_skip ? 1 : -1;
  for (auto entry = unsettled_.begin(); may_skip && entry != unsettled_.end();) {
    PartitionTree& tree = *entry++->second;
    if (!tree.is_distributed()) continue;
    tree.end_reductions({*router_, tree.root().datum->name.made_at});
    review(tree);
  }
}

bool TaskExpander::forget(Datum& root, bool keeps_contents) {
  const std::scoped_lock lock{mutex_};
  PartitionTree& tree = *root.member.load()->tree;
  if (router_ != nullptr) {
    if (keeps_contents || root.is_lent_elsewhere) {
      tree.update({*router_, root.name.made_at}, tree.root());
    } else if (tree.is_distributed() && !tree.is_settled() && adopt_orphan(root)) {
      return false;
    }
  }
  erase(tree);
  return true;
}

/// A loop that never waits must not pile orphans up. Past the bound none is kept until the next wait, so
/// ranks that drop the same handles agree in whatever order they drop them.
bool TaskExpander::adopt_orphan(Datum& root) {
  ++orphans_.count;
  orphans_.bytes += std::max(root.layout->declared_bytes(), least_orphan_bytes);
  if (orphans_.count > 1 && orphans_.bytes > most_orphan_bytes) {
    destroy_orphans();
    return false;
  }
  orphans_.roots.push_back(&root);
  return true;
}

void TaskExpander::destroy_orphans() {
  for (Datum* root : std::exchange(orphans_.roots, {})) {
    erase(*root->member.load()->tree);
    router_->destroy(*root);
  }
}

void TaskExpander::erase(PartitionTree& tree) {
  unsettled_.erase(tree.unsettled_since);
  trees_.erase(tree.root().datum);
}

}  // namespace orrery::core

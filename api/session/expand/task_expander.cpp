#include "expand/task_expander.hpp"

#include <algorithm>
#include <utility>

#include <orrery/error.hpp>

namespace orrery::api {
namespace {

// A single orphan is kept whatever its size. Tiny ones cost their bookkeeping.
constexpr std::size_t most_orphan_bytes = 16 << 20;
constexpr std::size_t least_orphan_bytes = 16 << 10;
/// Tasks that share an accumulator are ready one at a time, which leaves none to steal. So those that may be
/// stolen have one each, if it is this small.
constexpr std::size_t most_bytes_of_lone_accumulator = 64 << 10;

void refuse_if_ended(const Member& member) {
  if (!member.tree->has_ended) return;
  throw UsageError{
      "a task has split its own operand into this part, so only that task's children can have it as an "
      "operand"};
}

/// Null also for distributed parts in a task that only this rank knows of, which must derive nothing from
/// them.
Member* member_for(const Access& access, bool is_local) {
  Member* member = access.order != detail::Ordering::nested ? member_if_any(*access.datum) : nullptr;
  return member != nullptr && is_local && member->tree->is_distributed() ? nullptr : member;
}

void before_use(const Cause& cause, Member& member, Mode mode) {
  includes(mode, Mode::read) ? member.tree->update(cause, member) : member.tree->end_reductions(cause);
}

void after_writes(const Cause& cause, std::span<Member* const> written, bool is_discard) {
  for (Member* member : written) member->tree->note_write(*member, is_discard);
  for (const Member* member : written) PartitionTree::free_obsolete(cause, *member);
}

}  // namespace

void TaskExpander::close() {
  destroy_orphans();
  is_closed_ = true;
}

Member& TaskExpander::member_of(Datum& datum) {
  if (Member* member = member_if_any(datum)) return *member;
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
    if (access.mode == Mode::scratch || access.order == detail::Ordering::nested || !concerns(access))
      continue;
    const Member& member = member_of(*access.datum);
    refuse_if_ended(member);
    const bool reduces = access.mode == Mode::reduce;
    if (!task.is_local && member.tree->is_distributed()) {
      data_.check_collective("submitting a task on distributed data");
      if (skipping_scopes_ != 0 && (reduces || member.tree->is_split())) {
        throw UsageError{
            "distributed data cannot be used in parts, or reduced into, while ranks may skip tasks"};
      }
    }
    for (const Access& other : task.accesses) {
      if (!reduces || other.mode != Mode::reduce || other.order == detail::Ordering::nested ||
          (other.datum == access.datum && other.reducer == access.reducer))
        continue;
      if (member.overlaps(member_of(*other.datum)))
        throw UsageError{"a task cannot make two different reductions into the same data"};
    }
  }
}

void TaskExpander::expand(const mpi::TaskStep& step, std::span<Access> accesses, mpi::Rank runner) {
  const detail::Task& task = *step.task;
  check(task);
  const Cause call{batch_, data_, task.site, task.options.priority, step.places.value_or(core::on_cpus)};
  const bool runs_here = runner == data_.ranks.own || runner == mpi::every_rank;
  Cause use = call;
  use.is_for_every_rank = runner == mpi::every_rank;
  std::vector<PartitionTree*> trees;
  for (const Access& access : accesses) {
    Member* member = member_for(access, task.is_local);
    if (member == nullptr || access.mode == Mode::scratch) continue;
    trees.push_back(member->tree);
    access.mode == Mode::reduce ? member->tree->make_way(call, *member, *access.reducer)
                                : before_use(use, *member, access.mode);
  }
  std::vector<Datum*> scratch;
  std::vector<Member*> written;
  // Each accumulator of this task alone, and what it is merged into.
  std::vector<std::pair<Datum*, Access>> merges;
  const auto accumulate_alone = [&](Access into) {
    Datum& own = Reduction{*into.reducer, task.site}.lone_accumulator(call, *into.datum);
    merges.emplace_back(&own, into);
    return Access{&own, Mode::read_write};
  };
  for (Access& access : accesses) {
    if (access.mode == Mode::scratch) {
      access.datum = scratch.emplace_back(&data_.create_like(*access.datum, std::nullopt));
    } else if (access.mode == Mode::reduce && access.order == detail::Ordering::nested) {
      access = accumulate_alone(access);
    } else if (access.mode == Mode::reduce) {
      const detail::Reducer& reducer = *access.reducer;
      Member& target = member_of(*access.datum);
      const bool has_owner = !task.is_local && access.datum->has_owner;
      access =
          target.tree->reduce(call, target, reducer, has_owner ? task.options.rank : std::nullopt, accesses);
      review(*target.tree);
      // A child on a shared accumulator would have to follow the later tasks that share it.
      const bool is_child = core::NonBlockingScope::parent(data_.engine()).task != nullptr;
      const bool may_be_stolen = task.stealable != nullptr &&
                                 target.datum->layout->declared_bytes() <= most_bytes_of_lone_accumulator;
      if ((is_child || may_be_stolen) && runs_here && !reducer.is_reproducible)
        access = accumulate_alone({.datum = access.datum, .reducer = &reducer});
    } else if (Member* member = member_for(access, task.is_local);
               member != nullptr && includes(access.mode, Mode::write)) {
      // Rank-local data is written only where the task runs.
      if (runs_here || member->tree->is_distributed()) written.push_back(member);
    }
  }
  batch_.expanded.emplace_back(step);
  after_writes(call, written, false);
  for (const auto& [own, into] : merges) {
    merge({batch_, data_, task.site, task.options.priority, ~core::Places{0}}, *own, *into.datum,
          *into.reducer, into.order);
    batch_.add_deletion(*own);
  }
  for (Datum* datum : scratch) batch_.add_deletion(*datum);
  for (PartitionTree* tree : trees) review(*tree);
}

Partition* TaskExpander::split_as_lately(Datum& parent) {
  Member* member = member_if_any(parent);
  if (member == nullptr || is_closed_) return nullptr;
  if (member->tree->is_distributed()) data_.check_collective("splitting distributed data");
  return member->tree->split_as_lately(cause(parent.name.made_at), *member);
}

bool TaskExpander::is_split_across_ranks(const Datum& datum) {
  const Member* member = member_if_any(datum);
  return member != nullptr && member->tree->is_split() && member->tree->is_distributed();
}

Partition& TaskExpander::split(Datum& parent, const Split& how) {
  if (is_closed_) throw UsageError{"the handle's runtime has ended"};
  Member& member = member_of(parent);
  PartitionTree& tree = *member.tree;
  const bool was_distributed = tree.is_distributed();
  if (was_distributed || !how.owners.empty()) data_.check_collective("splitting distributed data");
  Partition& partition = tree.split(cause(parent.name.made_at), member, how);
  // While the partition tree was rank-local, it may have taken another place on each rank.
  if (tree.is_distributed() != was_distributed) unsettled_.erase(std::exchange(tree.unsettled_since, 0));
  review(tree);
  return partition;
}

void TaskExpander::prepare(Access access, std::source_location site, bool is_for_every_rank) {
  Member* member = member_for(access, false);
  if (member == nullptr) return;
  refuse_if_ended(*member);
  if (member->tree->is_distributed()) data_.check_collective("moving distributed data");
  before_use({batch_, data_, site, 0, core::on_cpus, is_for_every_rank && access.mode == Mode::read}, *member,
             access.mode);
  if (includes(access.mode, Mode::write))
    after_writes(cause(site), {&member, 1}, includes(access.mode, Mode::discard));
  review(*member->tree);
}

bool TaskExpander::is_possible_alone(Access access) {
  const Member* member = member_if_any(*access.datum);
  if (member == nullptr || !member->tree->is_distributed()) return true;
  return member->tree->is_up_to_date(*member) &&
         !(member->tree->is_split() && includes(access.mode, Mode::write));
}

void TaskExpander::prepare_alone(Access access, std::source_location site) {
  if (member_for(access, true) != nullptr) prepare(access, site);
}

void TaskExpander::prepare_wait() {
  while (!unsettled_.empty()) {
    PartitionTree& tree = *unsettled_.begin()->second;
    tree.settle(cause(tree.root().datum->name.made_at));
    review(tree);
  }
  destroy_orphans();
  orphans_ = {};
}

void TaskExpander::add_skipping_scopes(int scopes) {
  skipping_scopes_ += scopes;
  for (auto entry = unsettled_.begin(); scopes > 0 && entry != unsettled_.end();) {
    PartitionTree& tree = *entry++->second;
    if (!tree.is_distributed()) continue;
    tree.end_reductions(cause(tree.root().datum->name.made_at));
    review(tree);
  }
}

std::uint64_t TaskExpander::changes_to(std::span<Datum* const> data) {
  std::uint64_t sum = 0;
  for (const Datum* datum : data) {
    if (const Member* member = member_if_any(*datum)) sum += 1 + member->tree->changes();
  }
  return sum;
}

bool TaskExpander::is_reduced_into(const Datum* datum) {
  const Member* member = member_if_any(*datum);
  return member != nullptr && member->tree->is_reducing();
}

bool TaskExpander::forget(Datum& root, bool keeps_contents) {
  PartitionTree& tree = *member_if_any(root)->tree;
  if (!is_closed_) {
    if (keeps_contents || root.is_lent_elsewhere) {
      tree.update(cause(root.name.made_at), tree.root());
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
    erase(*member_if_any(*root)->tree);
    batch_.add_deletion(*root);
  }
}

void TaskExpander::erase(PartitionTree& tree) {
  unsettled_.erase(tree.unsettled_since);
  tree.dissolve(batch_);
  trees_.erase(tree.root().datum);
}

}  // namespace orrery::api

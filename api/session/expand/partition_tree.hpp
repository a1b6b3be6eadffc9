#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <orrery/split.hpp>

#include "expand/halos.hpp"

namespace orrery::api {

/// A handle with all its parts, each of which has storage of its own. For each index, the member that wrote
/// it last has the true value. Before a member is read, tasks copy in what others have written since it was
/// last updated. That one rule splits, rejoins and exchanges halos, for any number of views at once.
///
/// The partition tree *keeps* the latest few splits of each member. Only those hold true values, and only
/// those are given out again. Any other lives while the program has one of its parts. Ranks drop parts at
/// different moments, so a drop never changes which tasks are derived: that follows from collective calls
/// alone.
class PartitionTree {
 public:
  explicit PartitionTree(Datum& root);
  PartitionTree(const PartitionTree&) = delete;
  PartitionTree& operator=(const PartitionTree&) = delete;
  /// Deletes the parts and the accumulators. Call it last.
  void dissolve(Batch& batch);

  Member& root() { return root_; }
  /// Whether it has ever had parts.
  bool is_split() const { return splits_used_ != 0; }
  bool is_distributed() const;
  /// It rises with every call that may change which tasks later calls derive.
  std::uint64_t changes() const { return changes_ + splits_used_; }

  /// Counts a reference to the result, which `release` ends. Throws UsageError.
  Partition& split(const Cause& cause, Member& parent, const Split& how);
  /// Likewise, for the split that was last asked for or written. Null if there is none.
  Partition* split_as_lately(const Cause& cause, Member& parent);
  static void release(Batch& batch, Partition& partition);

  /// Whether the member can be read with no `update`.
  bool is_up_to_date(const Member& member) const;
  void update(const Cause& cause, Member& member);
  /// Call it before a task that writes the member but does not read it.
  void end_reductions(Cause cause);
  void note_write(Member& member, bool is_discard = false);
  /// Frees the parts that the member's write has wholly outdated. Call it once all of a task's writes are
  /// noted.
  static void free_obsolete(const Cause& cause, const Member& member);
  /// Ends the reductions whose order with one into this member would matter. Call it for all of a task's
  /// reductions before `reduce` for any.
  void make_way(const Cause& cause, Member& member, const detail::Reducer& reducer);
  /// The accumulator that stands in for the member in a task with those accesses.
  Access reduce(const Cause& cause, Member& member, const detail::Reducer& reducer, std::optional<int> rank,
                std::span<const Access> accesses);

  /// Does what a wait needs: ends the reductions, and rejoins data that has a home.
  void settle(const Cause& cause);
  bool is_settled() const;
  bool is_reducing() const { return !reducing_.empty(); }

  /// Its root has stood in for the operand of a task, whose kernel has ended. No task may be derived any
  /// more.
  std::atomic<bool> has_ended{false};
  /// For the task expander: the partition tree's place among the unsettled ones, or 0.
  std::uint64_t unsettled_since = 0;

 private:
  using Writers = decltype(UpdatePlan::writers);

  /// Replaces `writers` with those that matter to the member, and that have written since that time.
  static void find_writers(const Member& member, std::uint64_t since, Writers& writers);
  /// What other members have written to these windows of the member since that time.
  static UpdatePlan plan_copies(const Member& member, std::span<const Window> windows, std::uint64_t since);
  static bool is_outdated(const Member& member);
  /// Whether it is the last writer of any index.
  static bool holds_values(const Member& member);
  static void free_contents(const Cause& cause, Member& part);
  void copy_in(const Cause& cause, Member& member);
  void note_update(Member& member);
  bool has_home() const;

  Partition& split(const Cause& cause, Member& parent, Partition::Key key);
  Partition& add_split(DataFactory& data, Member& parent, Partition::Key key);
  /// Also keeps the splits above it.
  void keep(Partition* partition);
  void make_room_for_split(const Cause& cause, Member& parent);
  void stop_keeping(const Cause& cause, Partition& partition);
  void move_values_to_root(const Cause& cause, std::uint64_t written_until);
  static void erase_if_unused(Batch& batch, Partition& partition);

  Member root_;
  std::vector<Member*> reducing_;
  /// Room for `copy_in` to work in.
  Writers writers_;
  std::uint64_t clock_ = 1;
  std::uint64_t changes_ = 0;
  std::uint64_t splits_used_ = 0;
  bool has_distributed_parts_ = false;
};

}  // namespace orrery::api

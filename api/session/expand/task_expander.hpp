#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "expand/partition_tree.hpp"

namespace orrery::api {

/// Expands uses of parts, reductions and scratch data into plain tasks, which it appends to
/// `Batch::expanded`. Those are distributed like any others, so all this works alike on one rank and on
/// several. One thread at a time may call it.
class TaskExpander {
 public:
  TaskExpander(Batch& batch, DataFactory& data) : batch_{batch}, data_{data} {}

  /// Accesses for which this is false need no expansion. Any thread may ask.
  static bool concerns(const Access& access) {
    return access.mode >= Mode::scratch || (access.datum->member.load(std::memory_order_acquire) != nullptr &&
                                            access.order != detail::Ordering::nested);
  }

  /// Adds the step, with what must come before and after it. The step's task has these `accesses`, in which
  /// scratch data and the targets of reductions are replaced. Throws UsageError.
  void expand(const mpi::TaskStep& step, std::span<Access> accesses, mpi::Rank runner);
  /// The parts live at least until `release`, and the caller keeps the parent that long. Throws UsageError.
  Partition& split(Datum& parent, const Split& how);
  /// See `PartitionTree::split_as_lately`.
  Partition* split_as_lately(Datum& parent);
  static bool is_split_across_ranks(const Datum& datum);

  /// Call it before any other use of the datum than a task. The call must be collective if the datum's
  /// partition tree is distributed.
  void prepare(Access access, std::source_location site, bool is_for_every_rank = false);
  /// Whether this rank could make the access without the others.
  static bool is_possible_alone(Access access);
  /// As `prepare`, for such an access.
  void prepare_alone(Access access, std::source_location site);

  /// Ends all reductions, and rejoins the data that has a host home.
  void prepare_wait();
  /// Whether `prepare_wait` has anything to do.
  bool has_unsettled() const { return !unsettled_.empty(); }

  /// It rises with every call that may change which tasks later calls on this data derive.
  static std::uint64_t changes_to(std::span<Datum* const> data);
  /// Whether a reduction into the datum, or into any other member of its partition tree, is open.
  static bool is_reduced_into(const Datum* datum);
  /// It rises whenever a partition tree joins the unsettled ones.
  std::uint64_t unsettlings() const { return unsettlings_; }

  /// Every rank must see every use of split or reduced data. So before ranks may skip calls, the reductions
  /// into distributed data end, and while they may, `expand` refuses such uses.
  void add_skipping_scopes(int scopes);
  /// The root is about to be deleted. If it `keeps_contents`, or another rank has lent its memory, it is
  /// brought up to date first. Returns false if the root must stay; the expander then deletes it later.
  bool forget(Datum& root, bool keeps_contents);
  /// The runtime has ended, so no more tasks are derived.
  void close();

 private:
  /// Distributed roots that this rank has dropped unsettled since the last wait. Another rank may still have
  /// such a handle, and then needs this rank's share in settling it.
  struct Orphans {
    std::vector<Datum*> roots;
    /// Both count also those that have not been kept.
    std::size_t count = 0;
    std::size_t bytes = 0;
  };

  Cause cause(std::source_location site) { return {batch_, data_, site}; }
  Member& member_of(Datum& datum);
  void check(const detail::Task& task);
  /// Call it after any change to the partition tree.
  void review(PartitionTree& tree);
  bool adopt_orphan(Datum& root);
  void destroy_orphans();
  void erase(PartitionTree& tree);

  Batch& batch_;
  DataFactory& data_;
  bool is_closed_ = false;
  int skipping_scopes_ = 0;
  std::unordered_map<const Datum*, PartitionTree> trees_;
  /// By `PartitionTree::unsettled_since`, whose order among distributed partition trees is the same on all
  /// ranks.
  std::map<std::uint64_t, PartitionTree*> unsettled_;
  std::uint64_t unsettlings_ = 0;
  Orphans orphans_;
};

}  // namespace orrery::api

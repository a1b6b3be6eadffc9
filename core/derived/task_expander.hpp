#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "data/datum.hpp"
#include "derived/partition_tree.hpp"
#include "node/thread_state.hpp"

namespace orrery::core {

/// Expands tasks that use parts, reductions or scratch data into plain tasks, at submission. Those go through
/// the router like any others, so all this works alike on one rank and on several. Any thread may call it,
/// and no call waits for a task.
class TaskExpander {
 public:
  /// While it is held, no other thread derives tasks. It is empty for data that does not concern the
  /// task expander.
  using Lock = std::unique_lock<DeferringMutex<std::recursive_mutex>>;

  /// Null once the runtime has ended.
  void set_router(Router* router);

  /// Tasks for which this is false need nothing from the task expander.
  static bool concerns(const Access& access) {
    return access.mode >= Mode::scratch || access.datum->member.load(std::memory_order_acquire) != nullptr;
  }

  void submit(const detail::Task& task);
  /// The parts live at least until `release`, and the caller keeps the parent that long. Throws UsageError.
  Partition& split(Datum& parent, const Split& how);
  void release(Partition& partition);

  /// Call it before any other use of the datum than a task. The call must be collective if the datum's
  /// partition tree is distributed. A use that writes split data must enter the graph before the lock is
  /// released.
  Lock prepare(Access access, std::source_location site);
  /// Likewise, for a use by this rank alone. Returns nothing, and does nothing, if that needs the other
  /// ranks.
  std::optional<Lock> prepare_alone(Access access, std::source_location site);

  /// Ends all reductions, and rejoins the data that has a host home.
  void prepare_wait();
  /// Whether `prepare_wait` has anything to do.
  bool has_unsettled();

  /// Every rank must see every use of split or reduced data. So before ranks may skip calls, the reductions
  /// into distributed data end, and while they may, `submit` refuses such uses.
  void set_skipping(bool may_skip);
  /// The root is about to be deleted. If it `keeps_contents`, or another rank has lent its memory, it is
  /// brought up to date first. Returns false if the root must stay; the task expander then has it destroyed
  /// later.
  bool forget(Datum& root, bool keeps_contents);

 private:
  /// Distributed roots that this rank has dropped unsettled since the last wait. Another rank may still have
  /// such a handle, and then needs this rank's share in settling it.
  struct Orphans {
    std::vector<Datum*> roots;
    /// Both count also those that have not been kept.
    std::size_t count = 0;
    std::size_t bytes = 0;
  };

  Member& member_of(Datum& datum);
  void check(const detail::Task& task);
  /// Call it after any change to the partition tree.
  void review(PartitionTree& tree);
  bool adopt_orphan(Datum& root);
  void destroy_orphans();
  void erase(PartitionTree& tree);

  /// Recursive, since the task expander drops handles of its own.
  DeferringMutex<std::recursive_mutex> mutex_;
  Router* router_ = nullptr;
  int skipping_scopes_ = 0;
  std::unordered_map<const Datum*, PartitionTree> trees_;
  /// By `PartitionTree::unsettled_since`, whose order among distributed partition trees is the same on all
  /// ranks.
  std::map<std::uint64_t, PartitionTree*> unsettled_;
  std::uint64_t unsettlings_ = 0;
  Orphans orphans_;
};

}  // namespace orrery::core

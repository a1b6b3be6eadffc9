#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "data/datum.hpp"
#include "derived/family.hpp"
#include "engine/thread_state.hpp"

namespace orrery::core {

/// Expands tasks that use parts, reductions or scratch data into plain tasks, at submission. Those go through
/// the router like any others, so all this works alike on one rank and on several. Any thread may call it,
/// and no call waits for a task.
class Composer {
 public:
  /// Null once the runtime has ended.
  void set_router(Router* router);

  /// Tasks for which this is false need nothing from the composer.
  static bool concerns(const Access& access) {
    return access.mode >= Mode::scratch || access.datum->member.load(std::memory_order_acquire) != nullptr;
  }

  void submit(const detail::Task& task);
  /// The parts live as long as the root does. Throws UsageError.
  std::vector<Family::Part> split(Datum& parent, const Split& how);

  /// Call it before any other use of the datum than a task. The call must be collective if the datum's family
  /// is distributed.
  void prepare(Access access, std::source_location site);
  /// Likewise, for a use by this rank alone. Returns false, and does nothing, if that needs the other ranks.
  bool prepare_alone(Access access, std::source_location site);

  /// Ends all reductions, and rejoins the data that has a host home.
  void prepare_wait();
  /// Call it when a wait has found a failure.
  void note_failure();

  /// Every rank must see every use of split or reduced data. So before ranks may skip calls, the reductions
  /// into distributed data end, and while they may, `submit` refuses such uses.
  void set_skipping(bool may_skip);
  /// The root is about to be dropped. If it `keeps_contents`, it is brought up to date first.
  void forget(Datum& root, bool keeps_contents);

 private:
  Member& member_of(Datum& datum);
  void check(const detail::Task& task);

  /// Recursive, since the composer drops handles of its own.
  DeferringMutex<std::recursive_mutex> mutex_;
  Router* router_ = nullptr;
  int skipping_scopes_ = 0;
  /// In the order of creation, which for distributed ones is the same on all ranks.
  std::map<std::uint64_t, Family> families_;
  std::uint64_t families_made_ = 0;
};

}  // namespace orrery::core

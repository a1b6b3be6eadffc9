#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "expand/box_tasks.hpp"

namespace orrery::api {

/// A run of tasks that reduce into one handle. They reduce into *accumulators* instead, which only the rank
/// that runs them knows of. An accelerator that has a task's data has one accumulator, which its tasks update
/// in order. The other tasks take the workers' accumulators in turn, and commute on them.
///
/// If the reducer is reproducible, each task has a distributed accumulator of its own, and two partial
/// results of equally many tasks are merged as soon as there are two.
class Reduction {
 public:
  Reduction(const detail::Reducer& reducer, std::source_location site) : reducer_{&reducer}, site_{site} {}

  const detail::Reducer& reducer() const { return *reducer_; }

  /// What stands in for the target in the next task, which has those accesses. It runs on that rank, or on
  /// this one if the target is rank-local.
  Access next_accumulator(const Cause& cause, Datum& target, std::optional<int> rank,
                          std::span<const Access> accesses);
  /// An accumulator for one task alone, which the caller merges and deletes.
  Datum& lone_accumulator(const Cause& cause, Datum& target) const;
  /// Call it before the accumulators of each task are asked for.
  void merge_pairs(const Cause& cause);
  /// Merges the accumulators within each rank, and then across the ranks: by an all-reduce if every rank is
  /// to read the target, and otherwise by a tree. A target that was never written counts as the identity.
  void merge_into(const Cause& cause, Datum& target);
  /// Ends the reduction, whether or not it has been merged.
  void delete_accumulators(Batch& batch) const;

 private:
  using Accumulators = std::vector<Datum*>;
  struct Partial {
    Datum* datum;
    std::size_t tasks;
  };

  /// It is unwritten.
  Datum& new_temporary(const Cause& cause, const Datum& target);
  /// For data whose first user writes it.
  void set_identity(const Cause& cause, Datum& fresh) const;
  void write_identity(const Cause& cause, Datum& fresh) const;
  Datum& new_accumulator(const Cause& cause, Datum& target);
  /// Returns the one that has the result, or null if there are none.
  Datum* merge_all(const Cause& cause, const Accumulators& accumulators) const;
  void send(const Cause& cause, Datum& partial, Datum& target, int rank) const;
  Datum& receive(const Cause& cause, Datum& target, int rank);
  /// Given this rank's partial result, if any, returns the total on the target's owner.
  Datum& reduce_to_owner(const Cause& cause, Datum* partial, Datum& target, int owner);
  bool suits_all_reduce(const Cause& cause, const Datum& target) const;
  void all_reduce(const Cause& cause, Datum& partial, Datum& target, int owner);

  const detail::Reducer* reducer_;
  std::source_location site_;
  /// The ranks that run its tasks, if the target is distributed.
  std::set<int> contributors_;
  Accumulators of_workers_;
  std::size_t turns_taken_ = 0;
  std::map<core::DeviceId, Datum*> of_devices_;
  /// All the rank-local data that it has made.
  Accumulators temporaries_;
  /// Of a reproducible reduction, the oldest first.
  std::vector<Partial> partials_;
};

}  // namespace orrery::api

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "expand/box_tasks.hpp"

namespace orrery::api {

/// A run of tasks that reduce into one handle. Each rank has an accumulator for each worker of the widest
/// rank; the tasks take them in turn, and commute on them. If the reducer is reproducible, each task
/// has its own instead, and two partial results of equally many tasks are merged as soon as there are two.
class Reduction {
 public:
  Reduction(const detail::Reducer& reducer, std::source_location site) : reducer_{&reducer}, site_{site} {}

  const detail::Reducer& reducer() const { return *reducer_; }

  /// For the next task on that rank, or on this one if the target is rank-local.
  Datum& next_accumulator(const Cause& cause, const Datum& target, std::optional<int> rank);
  /// Call it before the accumulators of each task are asked for.
  void merge_pairs(const Cause& cause);
  /// Merges the accumulators by a tree, within each rank and then across them, into the target. A target that
  /// was never written counts as the identity.
  void merge_into(const Cause& cause, Datum& target) const;
  /// Ends the reduction, whether or not it has been merged.
  void delete_accumulators(Batch& batch) const;

 private:
  using Accumulators = std::vector<Datum*>;
  struct Lanes {
    Accumulators accumulators;
    std::size_t tasks = 0;
  };

  struct Partial {
    Datum* datum;
    std::size_t tasks;
  };

  Datum& new_accumulator(const Cause& cause, const Datum& target, std::optional<int> rank) const;
  /// Leaves the result in the first.
  void merge_all(const Cause& cause, const Accumulators& accumulators) const;

  const detail::Reducer* reducer_;
  std::source_location site_;
  std::map<std::optional<int>, Lanes> by_rank_;
  /// Of a reproducible reduction, the oldest first.
  std::vector<Partial> partials_;
};

}  // namespace orrery::api

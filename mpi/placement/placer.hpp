#pragma once

#include <map>
#include <memory>
#include <queue>
#include <vector>

#include "ownership/directory_entry.hpp"
#include "placement/snapshot.hpp"

namespace orrery::mpi {

/// Chooses ranks by the models. It plays the tasks that it has placed on an imagined cluster, and gives each
/// new one to the rank where it would end first. It knows nothing else, so every rank's placer agrees.
class Placer {
 public:
  explicit Placer(Snapshot snapshot);

  const Snapshot& snapshot() const { return *snapshot_; }
  /// Forgets the tasks that it has placed, and returns whether there were any.
  bool restart();

  /// Sets the task's rank and length; `usual` wins a tie. Throws UsageError if no rank can run the task. The
  /// result tells what running it elsewhere would take.
  std::function<Victim::Prospect(Rank)> place(detail::Task& task, int usual);

 private:
  using Time = Snapshot::Nanoseconds;

  struct RankLoad {
    /// For each group, when its workers fall idle.
    std::vector<std::priority_queue<Time, std::vector<Time>, std::greater<>>> idle_at;
    Time sent_by = 0;
    Time received_by = 0;
  };
  /// The current version of a handle.
  struct Version {
    Time at_owner = 0;
    std::map<int, Time> used_on;  ///< When it reached each rank whose tasks use it.
  };
  struct Input {
    const DirectoryEntry* directory_entry;
    Version* version;
    detail::Mode mode;
  };
  struct Plan {
    int rank = -1;
    std::size_t group = 0;
    Time idle = 0;  ///< The worker, again.
    Time end = 0;   ///< With the results at their owners.
  };

  std::vector<Input> inputs_of(const detail::Task& task);
  Plan plan(int rank, std::span<const Input> inputs, std::span<const std::optional<Time>> times) const;
  Time arrival(const Input& input, int rank, Time received_by) const;
  void commit(const Plan& plan, std::span<const Input> inputs);

  std::shared_ptr<const Snapshot> snapshot_;
  std::vector<RankLoad> loads_;  ///< Empty until a task is placed.
  std::map<HandleId, Version> versions_;
};

}  // namespace orrery::mpi

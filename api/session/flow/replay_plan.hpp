#pragma once

#include <functional>
#include <variant>
#include <vector>

#include "flow/kept_task.hpp"
#include "flow/task_flow.hpp"

namespace orrery::api {

/// This rank's steps for one pass through a recording, kept so that later passes need no expansion and no
/// distribution. It holds while the partition trees and the directory entries are as that pass found and left
/// them. Committing it has just the effects of making the calls, so the ranks need not agree on when to use
/// it.
class ReplayPlan {
 public:
  /// Makes all the calls, and shows the steps of each to the observer, unless that is empty.
  using Pass = std::function<void(const TaskFlow::Observer&)>;

  /// `data` is all that the calls name, sorted, and must outlive the plan.
  ReplayPlan(TaskFlow& flow, std::vector<Datum*> data) : flow_{flow}, data_{std::move(data)} {}

  /// Commits the plan if it holds. Otherwise it makes a pass, from which it may learn a new one. One thread
  /// at a time may call it.
  void replay(const Pass& pass);

 private:
  using Step = std::variant<KeptTask, mpi::TransferStep, mpi::DiscardStep>;
  /// What the steps depend on.
  struct State {
    std::uint64_t tree_changes = 0;
    std::uint64_t directory = 0;
    const mpi::Distributor* distributor = nullptr;

    bool operator==(const State&) const = default;
  };

  // Under the flow's lock.
  /// The parcels may be gone unless the partition trees are as in `known`.
  State look(const State* known) const;
  bool keep(const mpi::Steps& steps);
  void note_parcels();
  bool holds(std::uint64_t batch);
  void commit(Committer& committer, core::Submission& submission);

  void observe(const Pass& pass);

  TaskFlow& flow_;
  std::vector<Datum*> data_;
  /// The distributed data that the last pass has transferred here without naming it.
  std::vector<Datum*> parcels_;
  std::vector<Step> steps_;
  std::optional<mpi::Distributor::Trail> trail_;
  bool has_plan_ = false;
  /// After the last pass or commit, and the number of its last batch.
  State state_;
  std::uint64_t last_batch_ = 0;
  /// The passes in a row that nothing else has come between.
  int passes_ = 0;
  /// How many replays go unobserved after the next failure to find a plan, and how many more do now.
  std::uint64_t next_rest_ = 1;
  std::uint64_t rest_ = 0;
};

}  // namespace orrery::api

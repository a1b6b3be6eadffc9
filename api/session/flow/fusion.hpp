#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "flow/fused_plan.hpp"
#include "flow/task_flow.hpp"

namespace orrery::api {

/// Replays tasks and discards as one node on a rank's only accelerator.
///
/// What the calls expand to depends on what came before them. Once two replays in a row have expanded alike,
/// that expansion becomes the plan, which stands in for every later one that is like it. While nothing else
/// changes the data's partition trees, the calls are not even expanded: the trees would end as they began.
class Fusion {
 public:
  /// A task, or else a discard.
  struct Call {
    std::shared_ptr<const RecordedTask> task;
    Datum* discarded = nullptr;
    std::source_location site;
  };

  /// Sorted, and each once.
  static std::vector<Datum*> data_of(const std::vector<Call>& calls);
  /// Null if these calls can never be fused. The flow and the calls' data must outlive the result.
  static std::unique_ptr<Fusion> of(TaskFlow& flow, std::vector<Call> calls);
  Fusion(TaskFlow& flow, std::vector<Call> calls, std::vector<core::Places> places);
  Fusion(const Fusion&) = delete;
  Fusion& operator=(const Fusion&) = delete;
  ~Fusion();

  /// Returns false, and has done nothing, if the caller should make the calls itself.
  bool replay();

 private:
  /// Whether the accelerator alone is expected to be much faster than the CPU workers.
  bool is_worthwhile() const;

  // Under the flow's lock.
  void end_reductions(TaskExpander& expander) const;
  void expand(TaskExpander& expander, Batch& batch) const;
  /// Puts the plan in the place of the batch's steps, if there is one for them.
  void substitute(Batch& batch);
  void drop_plan(Batch& batch);

  TaskFlow& flow_;
  std::vector<Call> calls_;
  /// For each call.
  std::vector<core::Places> places_;
  std::vector<Datum*> data_;
  /// The last one, while the partition trees are as it has left them.
  std::optional<Expansion> last_;
  std::uint64_t changes_seen_ = 0;
  std::optional<FusedPlan> plan_;
  std::atomic<bool> is_steady_ = false;
  /// The calls have expanded to something that has no plan, or the device has refused it.
  bool has_failed_ = false;
};

}  // namespace orrery::api

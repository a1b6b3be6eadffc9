#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "expand/batch.hpp"
#include "flow/kept_task.hpp"
#include "workers/sequence.hpp"

namespace orrery::api {

/// What the calls of a recording have once expanded to, kept as a value.
struct Expansion {
  /// If it has no task, it is a discard of its one operand.
  struct Step : KeptTask {
    /// No later step uses its operand. It follows the plan's node, which may not hold that data for writing.
    bool is_last_discard = false;
  };

  /// Nothing if the steps have other tasks than those kinds.
  static std::optional<Expansion> of(const mpi::Steps& expanded);
  /// Whether they differ at most in which data stands for each temporary. Neither reads its data for this.
  bool is_like(const Expansion& other) const;

  std::vector<Step> steps;
  /// The data that the steps have made and deleted: accumulators, scratch data and parcels.
  std::vector<Datum*> temporaries;
};

/// An expansion as one node on an accelerator. It takes over the expansion's temporaries.
class FusedPlan {
 public:
  /// Nothing if the expansion cannot run so. None of it may have been submitted.
  static std::optional<FusedPlan> of(core::Engine& engine, const Expansion& expansion);

  const Expansion& expansion() const { return *expansion_; }
  bool is_refused() const { return sequence_->is_refused(); }
  void add_to(Batch& batch) const;

 private:
  std::shared_ptr<const Expansion> expansion_;
  std::shared_ptr<core::Sequence> sequence_;
  detail::Task outline_{};
  std::vector<Access> accesses_;
  /// The steps leave these unwritten.
  std::vector<Datum*> discarded_;
};

}  // namespace orrery::api

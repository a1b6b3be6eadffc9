#pragma once

#include <array>

#include "placement_rule.hpp"

namespace orrery::policies {

/// Tasks wait in buckets, by how much faster than a core an accelerator runs them. Accelerators take from the
/// end that they speed up most, and cores from the other. A worker takes what it is slow at only when the
/// faster ones have enough waiting to cover that time.
class ByAffinity final : public PlacementRule {
 public:
  explicit ByAffinity(Queues& queues);

  core::WorkerId place(core::Node& task, core::WorkerId from) override;
  core::Node* offer(core::WorkerId worker) override;
  bool has_offer(core::WorkerId worker) const override { return bucket_for(worker) != none; }
  bool uses_models() const override { return true; }
  void drain(core::NodeList& tasks) override;

 private:
  /// Bucket `level + k` has the tasks with a speed-up of about 2^k.
  static constexpr int level = 12;
  static constexpr int none = -1;

  int bucket_for(core::WorkerId worker) const;

  std::size_t accelerators_;
  std::array<TaskQueue, 2 * level + 1> buckets_;
};

}  // namespace orrery::policies

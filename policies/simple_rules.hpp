#pragma once

// The placement rules that need no model.

#include "placement_rule.hpp"

namespace orrery::policies {

/// One queue for all.
class Shared final : public PlacementRule {
 public:
  using PlacementRule::PlacementRule;
  core::WorkerId place(core::Node& task, core::WorkerId from) override;
};

/// By lot, in proportion to the workers' probed rates.
class ByLot final : public PlacementRule {
 public:
  using PlacementRule::PlacementRule;
  core::WorkerId place(core::Node& task, core::WorkerId from) override;
};

/// With the worker whose task made it ready.
class WithReleaser final : public PlacementRule {
 public:
  using PlacementRule::PlacementRule;
  core::WorkerId place(core::Node& task, core::WorkerId from) override;
  bool keeps(core::Node& /*task*/, core::WorkerId /*worker*/) override { return true; }
};

/// With the worker that last wrote its output, whose cache or memory probably has it; else with the releaser.
class WithOutput final : public PlacementRule {
 public:
  using PlacementRule::PlacementRule;
  core::WorkerId place(core::Node& task, core::WorkerId from) override;
  bool keeps(core::Node& task, core::WorkerId worker) override;

 private:
  core::WorkerId home_of(const core::Node& task) const;
};

}  // namespace orrery::policies

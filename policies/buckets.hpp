#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "scheduling/policy.hpp"

namespace orrery::policies {

/// What a program knows of its tasks' affinities. A task's priority is the number of its bucket.
struct BucketPlan {
  struct Bucket {
    std::optional<DeviceKind> fastest;
    /// How many times slower other kinds are.
    std::map<DeviceKind, double> slowdowns;
  };

  /// The buckets that each kind of worker takes from, first to last.
  std::map<DeviceKind, std::vector<int>> preferences;
  std::map<int, Bucket> buckets;
};

/// A policy for groups, which follows a plan. A worker takes what it is slow at only when the faster ones
/// have enough waiting to cover that time. A task that the plan gives to no worker goes to any that can run
/// it.
class Buckets final : public core::Policy {
 public:
  Buckets(BucketPlan plan, const core::PolicyContext& context);

  Traits traits() const override { return {.lookahead = 1}; }
  core::WorkerId push(core::Node& task, core::WorkerId from) override;
  core::Node* pop(core::WorkerId worker) override;
  bool has_work(core::WorkerId worker) const override { return find(worker).has_value(); }
  bool adopt(core::Node& /*task*/, core::WorkerId /*worker*/) override { return false; }
  int width(core::Node& /*task*/) override { return 1; }
  void finished(core::Node& /*task*/, core::WorkerId /*worker*/) override {}
  void set_takers(const core::Takers& takers, core::NodeList& waiting) override;

 private:
  struct Kind {
    core::Places places = 0;
    std::size_t workers = 0;
  };

  /// The tasks of one bucket that can run at the same places.
  struct Line {
    int bucket;
    core::Places places;
    auto operator<=>(const Line&) const = default;
  };

  /// Whether some worker of that kind would take from the line.
  bool serves(DeviceKind kind, Line line) const;
  bool is_left_to_faster(DeviceKind kind, Line line) const;
  std::optional<Line> find(core::WorkerId worker) const;

  BucketPlan plan_;
  const core::CostModel& cost_model_;
  std::map<DeviceKind, Kind> kinds_;
  /// None is empty.
  std::map<Line, std::deque<core::Node*>> lines_;
};

}  // namespace orrery::policies

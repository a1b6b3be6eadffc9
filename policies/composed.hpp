#pragma once

#include <atomic>
#include <memory>
#include <string_view>

#include "placement_rule.hpp"
#include "width.hpp"

namespace orrery::policies {

/// The parts of a built-in policy.
struct Recipe {
  std::string_view name;
  std::unique_ptr<PlacementRule> (*make_rule)(Queues&);
  Order order;
  Stealing stealing = Stealing::none;
  /// See `core::Policy::Traits`.
  std::size_t lookahead = 4;
  Width width = Width::one;
};

class Composed final : public core::Policy {
 public:
  Composed(const Recipe& recipe, const core::PolicyContext& context);

  Traits traits() const override;
  core::WorkerId push(core::Node& task, core::WorkerId from) override { return rule_->place(task, from); }
  core::Node* pop(core::WorkerId worker) override;
  bool has_work(core::WorkerId worker) const override;
  bool adopt(core::Node& task, core::WorkerId worker) override;
  int width(core::Node& task) override;
  void finished(core::Node& task, core::WorkerId worker) override;
  core::Node* take_back(const Suits& suits) override;
  void set_takers(const core::Takers& takers, core::NodeList& waiting) override;

 private:
  bool counts_cores(core::WorkerId worker) const;

  Recipe recipe_;
  std::function<void()> wake_all_;
  Queues queues_;
  std::unique_ptr<PlacementRule> rule_;
  std::atomic<int> busy_cores_{0};
};

}  // namespace orrery::policies

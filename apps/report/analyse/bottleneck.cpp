#include "report/analyse/bottleneck.hpp"

namespace orrery::report {
namespace {

/// Workers that are busy for this share of the run have no bottleneck.
constexpr double near_bound = 0.85;
/// A cause stands out if it has this share of the idle time, and so many times as much as the next.
constexpr double least_share = 0.4;
constexpr double least_lead = 1.4;

constexpr std::array<std::string_view, 13> keys{
    "none",         "no single cause", "critical path", "load imbalance", "slow rank",
    "shared cores", "network",         "device copies", "eviction",       "spilling",
    "submission",   "set-up",          "small tasks"};

}  // namespace

std::string_view key_of(Bottleneck bottleneck) { return keys[static_cast<std::size_t>(bottleneck)]; }

std::array<Use, idle_causes.size()> rank_causes(const Analysis& analysis) {
  auto causes = idle_causes;
  std::ranges::stable_sort(causes, std::greater{}, [&](Use cause) { return analysis.use[cause]; });
  return causes;
}

Bottleneck diagnose(const Analysis& analysis) {
  const double length = analysis.period.length();
  if (analysis.tasks.count == 0 || analysis.area_bound() >= near_bound * length) return Bottleneck::none;
  const auto causes = rank_causes(analysis);
  const double largest = analysis.use[causes[0]];
  if (largest < least_share * (length - analysis.area_bound()) ||
      largest < least_lead * analysis.use[causes[1]])
    return Bottleneck::no_single_cause;
  // The bottlenecks from the critical path on are in the order of their causes.
  return static_cast<Bottleneck>(static_cast<int>(Bottleneck::critical_path) +
                                 (std::ranges::find(idle_causes, causes[0]) - idle_causes.begin()));
}

}  // namespace orrery::report

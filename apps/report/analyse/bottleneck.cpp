#include "report/analyse/bottleneck.hpp"

namespace orrery::report {
namespace {

/// A bound that is this share of the run explains it.
constexpr double near_bound = 0.85;
/// In microseconds. Beside a longer task, the cost of starting one cannot be what keeps a worker idle.
constexpr double longest_small_task = 200;
/// In microseconds. A program that submits this often is paced by the runtime, not by work of its own.
constexpr double brisk_submission = 5;

constexpr std::array<std::string_view, 7> keys{"none",          "critical path", "load imbalance", "network",
                                               "device copies", "submission",    "small tasks"};

Bottleneck blamed_for(Use cause, const Analysis& analysis) {
  const bool tasks_are_small = analysis.mean_task_time() < longest_small_task;
  switch (cause) {
    case Use::imbalance: return Bottleneck::imbalance;
    case Use::network: return Bottleneck::network;
    case Use::copies: return Bottleneck::copies;
    case Use::overhead: return tasks_are_small ? Bottleneck::small_tasks : Bottleneck::imbalance;
    case Use::submission: {
      const double gap = analysis.tasks.submission_gap;
      const double submitting = gap * analysis.tasks.count / std::max<std::size_t>(analysis.ranks.size(), 1);
      const bool is_flat_out = gap < brisk_submission && analysis.share_of(submitting) > 0.5;
      return tasks_are_small && is_flat_out ? Bottleneck::small_tasks : Bottleneck::submission;
    }
    default: return Bottleneck::critical_path;
  }
}

}  // namespace

std::string_view key_of(Bottleneck bottleneck) { return keys[static_cast<std::size_t>(bottleneck)]; }

Diagnosis diagnose(const Analysis& analysis) {
  if (analysis.tasks.count == 0 || analysis.area_bound() >= near_bound * analysis.period.length()) return {};
  std::array<Diagnosis, keys.size()> candidates;
  for (const Use cause : idle_causes) {
    const Bottleneck bottleneck = blamed_for(cause, analysis);
    Diagnosis& candidate = candidates[static_cast<std::size_t>(bottleneck)];
    candidate.bottleneck = bottleneck;
    candidate.idle[cause] = analysis.use[cause];
  }
  if (analysis.share_of(analysis.path.length) >= near_bound)
    return candidates[static_cast<std::size_t>(Bottleneck::critical_path)];
  return std::ranges::max(candidates, {}, [](const Diagnosis& candidate) { return candidate.idle.total(); });
}

}  // namespace orrery::report

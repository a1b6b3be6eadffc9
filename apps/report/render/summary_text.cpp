#include <fmt/core.h>

#include "report/analyse/units.hpp"
#include "report/render/summary.hpp"

namespace orrery::report {

std::string summary_as_text(const Recording& recording, const Analysis& analysis, const Verdict& verdict) {
  std::string text = verdict.headline + '\n';
  for (const std::string& sentence : verdict.evidence) text += fmt::format("  {}\n", sentence);
  for (const std::string& sentence : verdict.caveats) text += fmt::format("Note: {}\n", sentence);
  if (analysis.tasks.count == 0) return text;

  if (!verdict.advice.empty()) text += "\nWhat to try\n";
  for (const std::string& sentence : verdict.advice) text += fmt::format("  - {}\n", sentence);

  const TextId span = analysis.period.span;
  text += fmt::format("\n{}: {} on {} of {}\n",
                      span == no_text ? "The whole run" : fmt::format("The span '{}'", recording.texts[span]),
                      counted(analysis.tasks.count, "task"), counted(recording.workers.size(), "worker"),
                      counted(recording.ranks.size(), "rank"));
  const auto add_row = [&](std::string_view label, double time) {
    text += fmt::format("  {:<22}{:>9}{:>6}\n", label, as_time(time), as_percent(analysis.share_of(time)));
  };
  add_row(recording.simulated ? "simulated time" : "time", analysis.period.length());
  add_row("area bound", analysis.area_bound());
  add_row("critical path", analysis.path.length);
  for (const Use cause : idle_causes) {
    if (analysis.share_of(analysis.use[cause]) >= 0.005)
      add_row(fmt::format("idle: {}", name_of(cause)), analysis.use[cause]);
  }
  return text;
}

}  // namespace orrery::report

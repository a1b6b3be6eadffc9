#include "report/analyse/period.hpp"

#include <fmt/format.h>

#include <map>
#include <ranges>
#include <set>

#include "io/input_error.hpp"
#include "report/read/field.hpp"

namespace orrery::report {
namespace {

void widen(std::optional<Interval>& hull, Interval part) {
  hull = hull ? Interval{std::min(hull->start, part.start), std::max(hull->end, part.end)} : part;
}

Interval lifetime(const Node& node) { return {std::min(node.submitted, node.time.start), node.time.end}; }

std::optional<Interval> last_spans(const Recording& recording, TextId name) {
  std::map<int, Interval> by_rank;
  for (const Activity& span : recording.activities) {
    if (span.kind != ActivityKind::span || span.name != name || name == no_text) continue;
    Interval& last = by_rank.try_emplace(span.rank, span.time).first->second;
    if (span.time.start > last.start) last = span.time;
  }
  std::optional<Interval> hull;
  for (const auto& [rank, time] : by_rank) widen(hull, time);
  return hull;
}

std::string list_spans(const Recording& recording) {
  constexpr std::size_t most = 8;
  std::set<std::string> names;
  for (const Activity& span : recording.activities) {
    if (span.kind != ActivityKind::span) continue;
    names.insert(io::excerpt(recording.texts[span.name]));
    if (names.size() == most) return fmt::format("its spans include {}", fmt::join(names, ", "));
  }
  return names.empty() ? "it has no spans" : fmt::format("it has {}", fmt::join(names, ", "));
}

}  // namespace

Period choose_period(const Recording& recording, const std::optional<std::string>& span) {
  const TextId name = recording.texts.find(span.value_or("run"));
  if (const auto marked = last_spans(recording, name)) return {*marked, name};
  if (span)
    throw Malformed{fmt::format("has no span named {}; {}", io::excerpt(*span), list_spans(recording))};
  std::optional<Interval> hull;
  for (const Node& node : recording.nodes) {
    if (node.kind == NodeKind::task) widen(hull, lifetime(node));
  }
  if (!hull) return {extent(recording)};
  // Each rank notes its memory when its runtime has started. The ranks start together, so the last one
  // counts.
  std::map<int, double> starts;
  for (const MemorySample& sample : recording.memory) {
    double& start = starts.try_emplace(sample.rank, sample.time).first->second;
    start = std::min(start, sample.time);
  }
  if (!starts.empty()) hull->start = std::min(hull->start, std::ranges::max(starts | std::views::values));
  return {*hull};
}

Interval extent(const Recording& recording) {
  std::optional<Interval> hull;
  for (const Node& node : recording.nodes) widen(hull, lifetime(node));
  for (const CrewMember& member : recording.crews) widen(hull, member.time);
  for (const Activity& activity : recording.activities) widen(hull, activity.time);
  for (const MemorySample& sample : recording.memory) widen(hull, {sample.time, sample.time});
  return hull.value_or(Interval{});
}

}  // namespace orrery::report

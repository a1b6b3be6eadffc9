#include "report/render/lanes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <compare>
#include <map>
#include <tuple>

namespace orrery::report {
namespace {

enum class Group : std::uint8_t { marks, waits, worker, copies, messages };

struct Place {
  int rank = 0;
  Group group = Group::worker;
  Index which = 0;  ///< A worker, or the name of a route.
  int stream = 0;
  auto operator<=>(const Place&) const = default;
};

std::map<Place, std::vector<Bar>> place_bars(const Recording& recording) {
  const TextId cpu = recording.texts.find("cpu");
  std::map<Place, std::vector<Bar>> bars;
  for (Index at = 0; at < recording.nodes.size(); ++at) {
    const Node& node = recording.nodes[at];
    if (node.runs()) {
      const int stream = recording.workers[node.worker].kind == cpu ? 0 : node.stream;
      const BarKind kind = node.kind == NodeKind::task ? BarKind::task : BarKind::chore;
      bars[{node.rank, Group::worker, node.worker, stream}].push_back({kind, at, node.time});
    } else if (node.kind == NodeKind::receive) {
      const double sent = recording.nodes[node.other_end != absent ? node.other_end : at].time.start;
      const Interval transit{std::min(std::max(sent, node.ready), node.time.end), node.time.end};
      bars[{node.rank, Group::messages}].push_back({BarKind::message, at, transit});
    }
  }
  for (const auto& [task, worker, time] : recording.crews)
    bars[{recording.workers[worker].rank, Group::worker, worker}].push_back({BarKind::crew, task, time});
  for (Index at = 0; at < recording.activities.size(); ++at) {
    const Activity& activity = recording.activities[at];
    const auto [kind, rank, name, time] =
        std::tie(activity.kind, activity.rank, activity.name, activity.time);
    if (kind == ActivityKind::copy)
      bars[{rank, Group::copies, name}].push_back({BarKind::copy, at, time});
    else if (kind == ActivityKind::mark || kind == ActivityKind::span)
      bars[{rank, Group::marks}].push_back({BarKind::mark, at, time});
    else
      bars[{rank, Group::waits}].push_back({BarKind::wait, at, time});
  }
  for (Index worker = 0; worker < recording.workers.size(); ++worker) {
    const Place first{recording.workers[worker].rank, Group::worker, worker};
    const auto next = bars.lower_bound(first);
    if (next == bars.end() || next->first.group != Group::worker || next->first.which != worker) bars[first];
  }
  return bars;
}

std::string label_of(const Place& place, const Recording& recording) {
  switch (place.group) {
    case Group::marks: return "marks";
    case Group::waits: return "program waits";
    case Group::worker: return recording.texts[recording.workers[place.which].name];
    case Group::copies: return recording.texts[place.which];
    default: return "messages in";
  }
}

}  // namespace

std::vector<Lane> lay_out(const Recording& recording) {
  std::vector<Lane> lanes;
  int stream = 0;
  for (auto& [place, bars] : place_bars(recording)) {
    // Of two that start together, the shorter is drawn later and so stays in sight.
    std::ranges::sort(bars, {}, [](const Bar& bar) { return std::pair{bar.time.start, -bar.time.end}; });
    const Index worker = place.group == Group::worker ? place.which : absent;
    stream = worker != absent && !lanes.empty() && lanes.back().worker == worker ? stream + 1 : 0;
    const std::string label = label_of(place, recording);
    if (stream == 1) lanes.back().label += ", stream 0";
    lanes.push_back({place.rank, stream == 0 ? label : fmt::format("{}, stream {}", label, stream), worker,
                     std::move(bars)});
  }
  return lanes;
}

}  // namespace orrery::report

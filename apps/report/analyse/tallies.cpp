#include "report/analyse/tallies.hpp"

#include <cmath>
#include <map>

namespace orrery::report {
namespace {

/// The upper one of an even number, and 0 of none.
double median(std::vector<double>& values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

double mean_submission_gap(const Recording& recording, const Period& period) {
  std::map<int, Period> submitting;
  std::size_t gaps = 0;
  for (const Node& node : recording.nodes) {
    const Interval moment{node.submitted, node.submitted};
    if (node.kind != NodeKind::task || !period.meets(moment)) continue;
    const auto [entry, is_first] = submitting.try_emplace(node.rank, Period{moment});
    entry->second.start = std::min(entry->second.start, node.submitted);
    entry->second.end = std::max(entry->second.end, node.submitted);
    if (!is_first) ++gaps;
  }
  double time = 0;
  for (const auto& [rank, part] : submitting) time += part.length();
  for (const Activity& wait : recording.activities) {
    const auto part = submitting.find(wait.rank);
    if (part != submitting.end() &&
        (wait.kind == ActivityKind::wait || wait.kind == ActivityKind::wait_for_room))
      time -= part->second.clip(wait.time).length();
  }
  return gaps > 0 ? std::max(time, 0.0) / gaps : 0;
}

}  // namespace

TaskTally tally_tasks(const Recording& recording, const Period& period) {
  TaskTally tally{.submission_gap = mean_submission_gap(recording, period)};
  for (const Node& node : recording.nodes) {
    if (node.kind != NodeKind::task || !period.meets(node.time)) continue;
    ++tally.count;
    tally.time += node.cost;
    tally.flops += node.cost > 0 ? node.flops * (period.cost_of(node) / node.cost) : node.flops;
  }
  return tally;
}

Traffic tally_traffic(const Recording& recording, const Period& period) {
  Traffic traffic;
  std::map<std::pair<int, int>, Link> links;
  std::vector<double> transits;
  for (const Node& node : recording.nodes) {
    // A message counts where it arrived, or where it left if the trace lacks its arrival.
    const bool arrives = node.kind == NodeKind::receive;
    const bool is_lone_send = node.kind == NodeKind::send && node.other_end == absent;
    if (!(arrives || is_lone_send) || !period.meets(node.time)) continue;
    const auto ends = arrives ? std::pair{node.peer, node.rank} : std::pair{node.rank, node.peer};
    Link& link = links.try_emplace(ends, Link{ends.first, ends.second}).first->second;
    ++link.messages;
    ++traffic.messages;
    link.bytes += node.bytes;
    traffic.bytes += node.bytes;
    if (node.other_end == absent) continue;
    const double both_ready = std::max(node.ready, recording.nodes[node.other_end].time.start);
    transits.push_back(std::max(node.time.end - both_ready, 0.0));
  }
  for (const auto& [ends, link] : links) traffic.links.push_back(link);
  traffic.median_transit = median(transits);
  return traffic;
}

ActivityTally tally_activities(const Recording& recording, const Period& period, ActivityKind kind) {
  ActivityTally tally;
  for (const Activity& activity : recording.activities) {
    if (activity.kind != kind || !period.meets(activity.time)) continue;
    ++tally.count;
    tally.time += period.clip(activity.time).length();
    tally.bytes += activity.bytes;
  }
  return tally;
}

std::vector<KernelTally> tally_kernels(const Recording& recording, const Period& period) {
  std::map<std::pair<TextId, TextId>, std::pair<KernelTally, std::vector<double>>> groups;
  for (const Node& node : recording.nodes) {
    if (node.kind != NodeKind::task || node.failure != no_text || !period.meets(node.time)) continue;
    const Worker& worker = recording.workers[node.worker];
    const TextId hardware = worker.model != no_text ? worker.model : worker.kind;
    auto& [kernel, errors] = groups[{node.name, hardware}];
    kernel.codelet = node.name;
    kernel.hardware = hardware;
    ++kernel.count;
    kernel.time += node.cost;
    kernel.flops += node.flops;
    if (node.predicted == 0 || node.cost == 0) continue;
    ++kernel.predictions;
    if (node.calibrated) ++kernel.calibrated;
    kernel.predicted_time += node.predicted;
    errors.push_back(std::abs(node.predicted - node.cost) / node.cost);
  }
  std::vector<KernelTally> kernels;
  kernels.reserve(groups.size());
  for (auto& [key, group] : groups) kernels.emplace_back(group.first).median_error = median(group.second);
  std::ranges::stable_sort(kernels, std::greater{}, &KernelTally::time);
  return kernels;
}

}  // namespace orrery::report

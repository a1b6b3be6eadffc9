#include "report/analyse/critical_path.hpp"

namespace orrery::report {
namespace {

void summarise(CriticalPath& path, const Recording& recording, const Period& period) {
  std::vector<double> by_codelet(recording.texts.all().size());
  int rank = recording.nodes[path.tasks.front()].rank;
  for (const Index at : path.tasks) {
    const Node& task = recording.nodes[at];
    by_codelet[task.name] += period.cost_of(task);
    if (task.rank != rank) ++path.crossings;
    rank = task.rank;
  }
  const auto longest = std::ranges::max_element(by_codelet);
  path.main_codelet = longest - by_codelet.begin();
  path.main_codelet_time = *longest;
}

}  // namespace

CriticalPath find_critical_path(const Recording& recording, const Period& period) {
  const std::vector<Node>& nodes = recording.nodes;
  std::vector<double> lengths(nodes.size());
  std::vector<Index> previous(nodes.size(), absent);
  CriticalPath path;
  Index last = absent;
  for (Index at = 0; at < nodes.size(); ++at) {
    for (const Index before : recording.predecessors(at)) {
      if (lengths[before] <= lengths[at]) continue;
      lengths[at] = lengths[before];
      previous[at] = before;
    }
    if (nodes[at].runs()) lengths[at] += period.cost_of(nodes[at]);
    if (lengths[at] <= path.length) continue;
    path.length = lengths[at];
    last = at;
  }

  for (Index at = last; at != absent; at = previous[at]) {
    if (nodes[at].runs()) path.tasks.push_back(at);
  }
  std::ranges::reverse(path.tasks);
  if (!path.tasks.empty()) summarise(path, recording, period);
  return path;
}

}  // namespace orrery::report

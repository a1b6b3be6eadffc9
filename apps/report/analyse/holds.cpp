#include "report/analyse/holds.hpp"

#include <algorithm>

namespace orrery::report {
namespace {

constexpr double long_ago = std::numeric_limits<double>::lowest();

/// When the program came back from waiting for tasks. What it submits next depends on them through the
/// program.
class Resumptions {
 public:
  explicit Resumptions(const Recording& recording) {
    for (const Activity& wait : recording.activities) {
      if (wait.kind == ActivityKind::wait) ends_.emplace_back(wait.rank, wait.time.end);
    }
    std::ranges::sort(ends_);
  }

  double last_before(const Node& node) const {
    // A wait's end is a sum of two rounded times.
    constexpr double rounding = 0.002;
    const auto next = std::ranges::upper_bound(ends_, std::pair{node.rank, node.submitted + rounding});
    if (next == ends_.begin() || std::prev(next)->first != node.rank) return long_ago;
    return std::min(std::prev(next)->second, node.submitted);
  }

 private:
  std::vector<std::pair<int, double>> ends_;
};

void postpone(double& time, double at_least) { time = std::max(time, at_least); }

}  // namespace

std::vector<Hold> find_holds(const Recording& recording) {
  const std::vector<Node>& nodes = recording.nodes;
  const Resumptions resumptions{recording};
  std::vector<Hold> holds(nodes.size());
  for (Index at = 0; at < nodes.size(); ++at) {
    const Node& node = nodes[at];
    Hold hold{resumptions.last_before(node), node.submitted, long_ago};
    for (const Index index : recording.predecessors(at)) {
      const Node& before = nodes[index];
      if (before.runs()) {
        postpone(hold.unblocked, before.time.end);
        continue;
      }
      postpone(hold.unblocked, holds[index].unblocked);
      postpone(hold.released, holds[index].released);
      if (index == node.other_end) continue;
      postpone(hold.delivered, holds[index].delivered);
      // A send cannot finish before its receiver is ready, which is no fault of the network.
      if (before.kind == NodeKind::send && before.other_end != absent)
        postpone(hold.unblocked, std::min(nodes[before.other_end].ready, before.time.end));
    }

    if (node.is_message()) postpone(hold.delivered, node.time.end);
    if (node.kind == NodeKind::receive && node.other_end == absent) postpone(hold.unblocked, node.time.end);
    if (node.kind == NodeKind::plain && node.time.end > node.ready) postpone(hold.released, node.time.end);
    holds[at] = hold;
  }
  for (Hold& hold : holds) {
    postpone(hold.released, hold.unblocked);
    postpone(hold.delivered, hold.released);
  }
  return holds;
}

}  // namespace orrery::report

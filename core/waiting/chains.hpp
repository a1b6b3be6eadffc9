#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/graph.hpp"

namespace orrery::core {

/// What waits for what among the unfinished nodes: by their edges, and by the counting events that tasks are
/// to reach. Use it under the submission lock, where no node is reused, so it stays readable even if one
/// finishes.
class Chains {
 public:
  explicit Chains(const Graph& graph);

  std::vector<const Node*> successors_of(const Node& node) const;
  /// The oldest node that waits for no other; failing that the oldest; null if there is none.
  const Node* oldest_end() const;
  /// Nodes of which each waits for the next, and the last for the first. Empty if there are none.
  std::vector<const Node*> circle() const;

  /// Whether the node, once it is ready, waits for the program or another rank.
  bool awaits_others(const Node& node) const;
  Awaited awaited_by(const Node& node) const;
  /// Each node waits for the next.
  std::string tell(const std::vector<const Node*>& chain) const;

 private:
  std::vector<Node*> nodes_;
  std::unordered_multimap<const Node*, const Node*> gates_by_source_;
  /// The tasks that wait for their children.
  std::unordered_set<const Node*> parents_;
};

}  // namespace orrery::core

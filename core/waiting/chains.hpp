#pragma once

#include <string>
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
  /// Nodes of which each waits for the next, and the last, a gate, for the first. Empty if there are none.
  std::vector<const Node*> circle() const;

  static Awaited awaited_by(const Node& node);
  /// Each node waits for the next.
  static std::string tell(const std::vector<const Node*>& chain);

 private:
  std::vector<Node*> nodes_;
  std::unordered_multimap<const Node*, const Node*> gates_by_source_;
};

}  // namespace orrery::core

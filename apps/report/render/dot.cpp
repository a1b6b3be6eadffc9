#include "report/render/dot.hpp"

#include <fmt/core.h>

#include <map>

#include "report/analyse/units.hpp"

namespace orrery::report {
namespace {

/// A node that is no task passes on at most this many vertices. With more it becomes a vertex itself.
constexpr std::size_t most_carried = 3;

/// For the inside of a quoted label, where Graphviz also reads HTML entities.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char character : text) {
    if (character == '"' || character == '\\') result += '\\';
    result += character;
    if (character == '&') result += "amp;";
  }
  return result;
}

std::string vertex_name(const Node& node) { return fmt::format("r{}n{}", node.rank, node.id); }

std::string task_attributes(const Node& task, const Texts& texts, bool is_critical) {
  return fmt::format(R"(label="{}\n#{}, {}", tooltip="{}"{}{})", escaped(texts[task.name]), task.id,
                     as_time(task.cost), escaped(texts[task.source]),
                     is_critical ? ", color=red, penwidth=2" : "",
                     task.failure != no_text ? ", style=filled, fillcolor=pink" : "");
}

/// The tasks in the period, and the other nodes that lead to one.
std::vector<bool> relevant_nodes(const Recording& recording, const Period& period) {
  std::vector<bool> relevant(recording.nodes.size());
  for (Index at = recording.nodes.size(); at-- > 0;) {
    const Node& node = recording.nodes[at];
    if (node.kind == NodeKind::task) relevant[at] = period.meets(node.time);
    if (!relevant[at]) continue;
    for (const Index before : recording.predecessors(at)) relevant[before] = true;
  }
  return relevant;
}

}  // namespace

std::string graph_as_dot(const Recording& recording, const Analysis& analysis) {
  const std::vector<Node>& nodes = recording.nodes;
  const std::vector<bool> relevant = relevant_nodes(recording, analysis.period);
  std::vector<std::vector<Index>> stands_for(nodes.size());
  std::map<int, std::string> vertices_by_rank;
  std::string edges;
  for (Index at = 0; at < nodes.size(); ++at) {
    if (!relevant[at]) continue;
    const Node& node = nodes[at];
    std::vector<Index> sources;
    for (const Index before : recording.predecessors(at))
      sources.insert(sources.end(), stands_for[before].begin(), stands_for[before].end());
    std::ranges::sort(sources);
    sources.erase(std::ranges::unique(sources).begin(), sources.end());
    if (node.kind != NodeKind::task && sources.size() <= most_carried) {
      stands_for[at] = std::move(sources);
      continue;
    }

    stands_for[at] = {at};
    const bool is_critical = std::ranges::binary_search(analysis.path.tasks, at);
    vertices_by_rank[node.rank] += fmt::format(
        "    {} [{}];\n", vertex_name(node),
        node.kind == NodeKind::task ? task_attributes(node, recording.texts, is_critical) : "shape=point");
    for (const Index source : sources) {
      edges += fmt::format("  {} -> {}{};\n", vertex_name(nodes[source]), vertex_name(node),
                           nodes[source].rank != node.rank ? " [style=dashed]" : "");
    }
  }

  std::string dot = "digraph tasks {\n  node [shape=box, style=rounded, fontname=Helvetica];\n";
  if (recording.simulated) dot += "  label=\"simulated\";\n";
  for (const auto& [rank, vertices] : vertices_by_rank)
    dot += fmt::format("  subgraph cluster_{0} {{\n    label=\"rank {0}\";\n{1}  }}\n", rank, vertices);
  return dot + edges + "}\n";
}

}  // namespace orrery::report

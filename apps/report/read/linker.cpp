#include "report/read/linker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <compare>
#include <unordered_map>

#include "report/read/field.hpp"

namespace orrery::report {
namespace {

/// Finds nodes by rank and id.
class Directory {
 public:
  struct Entry {
    int rank;
    std::int64_t id;
    Index node;
    auto operator<=>(const Entry&) const = default;
  };

  explicit Directory(const std::vector<Node>& nodes) {
    entries_.reserve(nodes.size());
    for (Index at = 0; at < nodes.size(); ++at) entries_.push_back({nodes[at].rank, nodes[at].id, at});
    std::ranges::sort(entries_);
    const auto twin = std::ranges::adjacent_find(
        entries_, [](const Entry& a, const Entry& b) { return a.rank == b.rank && a.id == b.id; });
    if (twin != entries_.end())
      throw Malformed{fmt::format("rank {} has two nodes with the id {}", twin->rank, twin->id)};
  }

  Index find(int rank, std::int64_t id) const {
    const auto entry = std::ranges::lower_bound(entries_, Entry{rank, id, 0});
    return entry != entries_.end() && entry->rank == rank && entry->id == id ? entry->node : absent;
  }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

Index worker_of(const Recording& recording, int rank, Index within_rank) {
  if (within_rank >= recording.ranks[rank].workers)
    throw Malformed{
        fmt::format("a task ran on worker {} of rank {}, which has none such", within_rank, rank)};
  return recording.ranks[rank].first_worker + within_rank;
}

void pair_messages(Unlinked& unlinked) {
  std::vector<Node>& nodes = unlinked.recording.nodes;
  std::unordered_map<std::string_view, Index> sends;
  for (const auto& [message, node] : unlinked.sends) sends.emplace(message, node);
  for (const auto& [message, node] : unlinked.receives) {
    const auto send = sends.extract(message);
    if (send.empty()) continue;
    nodes[node].other_end = send.mapped();
    nodes[send.mapped()].other_end = node;
  }
}

void find_edges(Unlinked& unlinked, const Directory& directory) {
  Recording& recording = unlinked.recording;
  recording.first_edge = {0};
  for (Index at = 0; at < recording.nodes.size(); ++at) {
    const Node& node = recording.nodes[at];
    for (std::size_t edge = unlinked.first_after[at]; edge < unlinked.first_after[at + 1]; ++edge) {
      const Index before = directory.find(node.rank, unlinked.after[edge]);
      if (before != absent) recording.edges.push_back(before);
    }
    if (node.kind == NodeKind::receive && node.other_end != absent) recording.edges.push_back(node.other_end);
    recording.first_edge.push_back(recording.edges.size());
  }
}

/// Depth first from the nodes by rank and id, so the result does not depend on the order of the file.
std::vector<Index> topological_order(const Recording& recording, const Directory& directory) {
  enum class State : std::uint8_t { unseen, entered, placed };
  std::vector<State> states(recording.nodes.size(), State::unseen);
  std::vector<Index> order;
  std::vector<std::pair<Index, std::size_t>> stack;  // A node, and how many of its edges were followed.
  const auto enter = [&](Index at) {
    if (states[at] == State::entered) {
      throw Malformed{fmt::format("its dependencies form a cycle, through node {} of rank {}",
                                  recording.nodes[at].id, recording.nodes[at].rank)};
    }
    if (states[at] == State::placed) return;
    states[at] = State::entered;
    stack.emplace_back(at, 0);
  };
  for (const Directory::Entry& root : directory.entries()) {
    enter(root.node);
    while (!stack.empty()) {
      auto& [at, followed] = stack.back();
      if (const auto before = recording.predecessors(at); followed < before.size()) {
        enter(before[followed++]);
        continue;
      }
      states[at] = State::placed;
      order.push_back(at);
      stack.pop_back();
    }
  }
  return order;
}

void reorder(Recording& recording, const std::vector<Index>& order) {
  std::vector<Index> places(order.size());
  for (Index place = 0; place < order.size(); ++place) places[order[place]] = place;
  const auto moved = [&](Index at) { return at == absent ? absent : places[at]; };

  std::vector<Node> nodes;
  nodes.reserve(order.size());
  std::vector<std::size_t> first_edge{0};
  std::vector<Index> edges;
  for (const Index at : order) {
    nodes.emplace_back(recording.nodes[at]).other_end = moved(recording.nodes[at].other_end);
    for (const Index before : recording.predecessors(at)) edges.push_back(moved(before));
    first_edge.push_back(edges.size());
  }
  for (CrewMember& member : recording.crews) member.task = moved(member.task);
  recording.nodes = std::move(nodes);
  recording.first_edge = std::move(first_edge);
  recording.edges = std::move(edges);
}

}  // namespace

Recording link(Unlinked unlinked) {
  Recording& recording = unlinked.recording;
  const Directory directory{recording.nodes};
  for (Node& node : recording.nodes) {
    if (node.runs()) node.worker = worker_of(recording, node.rank, node.worker);
  }
  for (const auto& [rank, task, member] : unlinked.crews)
    recording.crews.push_back(
        {directory.find(rank, task), worker_of(recording, rank, member.worker), member.time});
  pair_messages(unlinked);
  find_edges(unlinked, directory);
  reorder(recording, topological_order(recording, directory));
  return std::move(recording);
}

}  // namespace orrery::report

#include "waiting/chains.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "node/gate.hpp"
#include "support/messages.hpp"

namespace orrery::core {
namespace {

constexpr std::size_t most_links_told = 6;

const Node* source_of(const Node& node) {
  const Gate* gate = Gate::of(node);
  return gate != nullptr && gate->source.unfinished() ? gate->source.node : nullptr;
}

}  // namespace

Chains::Chains(const Graph& graph) : nodes_{graph.unfinished()} {
  for (const Node* node : nodes_) {
    if (const Node* source = source_of(*node)) gates_by_source_.emplace(source, node);
    if (const Node* parent = Frame::task_joined_by(*node)) parents_.insert(parent);
  }
}

std::vector<const Node*> Chains::successors_of(const Node& node) const {
  std::vector<const Node*> successors;
  const auto [first, last] = gates_by_source_.equal_range(&node);
  for (auto entry = first; entry != last; ++entry) successors.push_back(entry->second);
  if (const Node* parent = Frame::task_joined_by(node)) successors.push_back(parent);
  const Edge* edge = node.successors.load(std::memory_order_acquire);
  for (; edge != nullptr && edge != node.finished_mark(); edge = edge->next)
    successors.push_back(edge->successor);
  return successors;
}

const Node* Chains::oldest_end() const {
  const auto end = std::ranges::find_if(nodes_, [this](const Node* node) {
    return node->pending.load() <= 0 && source_of(*node) == nullptr && !parents_.contains(node);
  });
  if (end != nodes_.end()) return *end;
  return nodes_.empty() ? nullptr : nodes_.front();
}

std::vector<const Node*> Chains::circle() const {
  struct Visit {
    const Node* node;
    std::vector<const Node*> ahead;
  };
  std::unordered_map<const Node*, bool> is_on_path;
  std::vector<Visit> path{{nullptr, {nodes_.rbegin(), nodes_.rend()}}};
  while (!path.empty()) {
    if (path.back().ahead.empty()) {
      is_on_path[path.back().node] = false;
      path.pop_back();
      continue;
    }
    const Node* next = path.back().ahead.back();
    path.back().ahead.pop_back();
    if (const auto [seen, is_new] = is_on_path.emplace(next, true); is_new) {
      path.push_back({next, successors_of(*next)});
    } else if (seen->second) {
      std::vector<const Node*> circle;
      for (; circle.empty() || circle.back() != next; path.pop_back()) circle.push_back(path.back().node);
      const auto gate = std::ranges::find_if(circle, [](const Node* node) { return Gate::of(*node); });
      if (gate != circle.end()) std::ranges::rotate(circle, gate + 1);
      return circle;
    }
  }
  return {};
}

bool Chains::awaits_others(const Node& node) const {
  return node.action != nullptr && !parents_.contains(&node) && node.awaits != nullptr;
}

Awaited Chains::awaited_by(const Node& node) const {
  return awaits_others(node) ? node.awaits(node) : Awaited{"its data, or a worker"};
}

std::string Chains::tell(const std::vector<const Node*>& chain) const {
  std::vector<std::string> links;
  for (const Node* node : chain) {
    std::string link = fmt::format("'{}'", node->name);
    if (node->site.line() != 0) link += fmt::format(" ({})", place_in_source(node->site));
    // A task, its transfers and its gates have one name and line.
    if (links.empty() || links.back() != link) links.push_back(std::move(link));
  }
  if (links.size() > most_links_told) {
    const auto left_out = links.size() - most_links_told + 1;
    links.erase(links.begin() + 3, links.end() - 3);
    links[2] = fmt::format("a chain of {} more", left_out);
  }
  links.push_back(awaited_by(*chain.back()).what);
  return fmt::format("{} waits for {}", links.front(),
                     fmt::join(links.begin() + 1, links.end(), ", which waits for "));
}

}  // namespace orrery::core

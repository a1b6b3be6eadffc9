#include "engine/waiters.hpp"

#include <algorithm>
#include <deque>
#include <vector>

#include <fmt/format.h>

#include "support/messages.hpp"

namespace orrery::core {
namespace {

constexpr std::size_t most_links_told = 6;
constexpr std::size_t most_dependents_told = 2;

/// Under the submission lock no node is reused, so the edges stay readable even if the node finishes.
std::vector<const Node*> successors_of(const Node& node) {
  std::vector<const Node*> successors;
  const Edge* edge = node.successors.load(std::memory_order_acquire);
  for (; edge != nullptr && edge != node.finished_mark(); edge = edge->next)
    successors.push_back(edge->successor);
  return successors;
}

Awaited awaited_by(const Node& node) {
  return node.action != nullptr && node.awaits != nullptr ? node.awaits(node)
                                                          : Awaited{"its data, or a worker"};
}

/// Each node waits for the next.
std::string tell(const std::vector<const Node*>& chain) {
  std::vector<std::string> links;
  for (const Node* node : chain) {
    std::string link = fmt::format("'{}'", node->name);
    if (node->site.line() != 0) link += fmt::format(" ({})", place_in_source(node->site));
    // A task and its transfers have one name and line.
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

}  // namespace

void Waiters::add_hold(const Node& node, std::thread::id thread) {
  const std::scoped_lock lock{mutex_};
  holds_.emplace(&node, thread);
}

void Waiters::remove_hold(const Node& node) {
  const std::scoped_lock lock{mutex_};
  holds_.erase(&node);
}

bool Waiters::any_holds() const {
  const std::scoped_lock lock{mutex_};
  return !holds_.empty();
}

bool Waiters::caller_holds() const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::any_of(holds_,
                             [](const auto& hold) { return hold.second == std::this_thread::get_id(); });
}

Waiters::Entry::Entry(Waiters& waiters, std::string_view call, const Node* awaited) : waiters_{waiters} {
  const std::scoped_lock lock{waiters.mutex_};
  waiters.waits_[std::this_thread::get_id()] = {call, awaited};
}

Waiters::Entry::~Entry() {
  const std::scoped_lock lock{waiters_.mutex_};
  waiters_.waits_.erase(std::this_thread::get_id());
}

std::string Waiters::cycle() {
  const std::scoped_lock lock{mutex_};
  // A search through all that cannot finish before the caller goes on. Each node maps to the one it waits
  // for.
  std::unordered_map<const Node*, const Node*> blocker;
  std::deque<const Node*> open;
  const auto reach = [&](const Node* node, const Node* from) {
    if (blocker.emplace(node, from).second) open.push_back(node);
  };
  const auto reach_holds_of = [&](std::thread::id thread, const Node* from) {
    for (const auto& [node, holder] : holds_) {
      if (holder == thread) reach(node, from);
    }
  };
  for (reach_holds_of(std::this_thread::get_id(), nullptr); !open.empty(); open.pop_front()) {
    const Node* node = open.front();
    for (const Node* successor : successors_of(*node)) reach(successor, node);
    for (const auto& [thread, wait] : waits_) {
      if (wait.awaited != node && (wait.awaited != nullptr || blocker[node] != nullptr)) continue;
      if (thread != std::this_thread::get_id()) {
        reach_holds_of(thread, node);
        continue;
      }
      std::vector<const Node*> chain;
      for (const Node* link = node; link != nullptr; link = blocker[link]) chain.push_back(link);
      const std::string_view call = wait.call;
      waits_.erase(std::this_thread::get_id());
      return fmt::format("this thread waits in {}, where {}, and this thread holds it", call, tell(chain));
    }
  }
  return {};
}

void Waiters::explain(const Graph& graph, Standing& standing) const {
  const std::scoped_lock lock{mutex_};
  if (!waits_.empty()) standing.waits_in = waits_.begin()->second.call;
  standing.may_be_released =
      std::ranges::any_of(holds_, [&](const auto& hold) { return !waits_.contains(hold.second); });
  const Node* oldest = graph.oldest_unfinished();
  if (oldest == nullptr) return;
  std::vector chain{oldest};
  while (chain.size() <= most_dependents_told) {
    const auto successors = successors_of(*chain.front());
    if (successors.empty() || successors.back()->site.line() == 0) break;
    chain.insert(chain.begin(), successors.back());
  }
  standing.oldest = {.codelet = oldest->name,
                     .file = oldest->site.file_name(),
                     .line = static_cast<int>(oldest->site.line()),
                     .cause = tell(chain)};
  standing.awaits_others = oldest->action != nullptr && oldest->awaits != nullptr;
  standing.awaited_rank = awaited_by(*oldest).rank;
}

}  // namespace orrery::core

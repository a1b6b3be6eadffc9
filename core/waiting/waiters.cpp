#include "waiting/waiters.hpp"

#include <algorithm>
#include <deque>
#include <vector>

#include <fmt/format.h>

#include "waiting/chains.hpp"

namespace orrery::core {
namespace {

constexpr std::size_t most_dependents_told = 2;

}  // namespace

void Waiters::add_hold(const Node& node, std::thread::id thread) {
  const std::scoped_lock lock{mutex_};
  holds_.emplace(&node, thread);
}

void Waiters::remove_hold(const Node& node) {
  const std::scoped_lock lock{mutex_};
  holds_.erase(&node);
}

bool Waiters::may_await_program() const {
  const std::scoped_lock lock{mutex_};
  return !holds_.empty() || gates_.load(std::memory_order_relaxed) != 0;
}

bool Waiters::may_hold_up_others() const {
  const auto is_awaited = [](const auto& hold) {
    return hold.first->successors.load(std::memory_order_acquire) != nullptr ||
           hold.first->turns != Node::Turns::none;
  };
  const std::scoped_lock lock{mutex_};
  return std::ranges::any_of(holds_, is_awaited) || gates_.load(std::memory_order_relaxed) != 0;
}

bool Waiters::caller_holds() const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::any_of(holds_,
                             [](const auto& hold) { return hold.second == std::this_thread::get_id(); });
}

bool Waiters::has_free_thread() const {
  if (!shares_holds()) return false;
  const std::size_t threads = count_threads_();
  const std::scoped_lock lock{mutex_};
  // A thread in a collective call has no entry.
  return threads > std::max<std::size_t>(waits_.size(), 1);
}

Waiters::Entry::Entry(Waiters& waiters, std::string_view call, const Node* awaited) : waiters_{waiters} {
  const std::scoped_lock lock{waiters.mutex_};
  waiters.waits_[std::this_thread::get_id()] = {call, awaited};
}

Waiters::Entry::~Entry() {
  const std::scoped_lock lock{waiters_.mutex_};
  waiters_.waits_.erase(std::this_thread::get_id());
}

std::string Waiters::cycle_of_tasks(const Graph& graph) const {
  if (gates_.load(std::memory_order_relaxed) == 0) return {};
  const Chains chains{graph};
  const std::vector<const Node*> circle = chains.circle();
  return circle.empty() ? std::string{} : chains.tell(circle) + ", which that first task must reach";
}

std::string Waiters::cycle(const Graph& graph) {
  const std::scoped_lock lock{mutex_};
  if (holds_.empty()) return {};
  const Chains chains{graph};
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
    for (const Node* successor : chains.successors_of(*node)) reach(successor, node);
    for (const auto& [thread, wait] : waits_) {
      const bool is_among_all = shares_holds() ? node->role == detail::Role::user : blocker[node] == nullptr;
      if (wait.awaited != node && (wait.awaited != nullptr || !is_among_all)) continue;
      if (thread != std::this_thread::get_id()) {
        reach_holds_of(thread, node);
        continue;
      }
      std::vector<const Node*> chain;
      for (const Node* link = node; link != nullptr; link = blocker[link]) chain.push_back(link);
      const std::string_view call = wait.call;
      waits_.erase(std::this_thread::get_id());
      return fmt::format("this thread waits in {}, where {}, and this thread holds it", call,
                         chains.tell(chain));
    }
  }
  return {};
}

void Waiters::explain(const Graph& graph, ProgressSnapshot& progress_snapshot) const {
  const std::scoped_lock lock{mutex_};
  if (!waits_.empty()) progress_snapshot.waits_in = waits_.begin()->second.call;
  progress_snapshot.may_be_released =
      gates_.load(std::memory_order_relaxed) != 0 ||
      std::ranges::any_of(holds_, [&](const auto& hold) { return !waits_.contains(hold.second); });
  const Chains chains{graph};
  const Node* oldest = chains.oldest_end();
  if (oldest == nullptr) return;
  std::vector chain{oldest};
  while (chain.size() <= most_dependents_told) {
    const auto successors = chains.successors_of(*chain.front());
    if (successors.empty() || successors.back()->site.line() == 0) break;
    chain.insert(chain.begin(), successors.back());
  }
  progress_snapshot.oldest = {.codelet = oldest->name,
                              .file = oldest->site.file_name(),
                              .line = static_cast<int>(oldest->site.line()),
                              .cause = chains.tell(chain)};
  progress_snapshot.awaits_others = chains.awaits_others(*oldest);
  progress_snapshot.awaited_rank = chains.awaited_by(*oldest).rank;
}

}  // namespace orrery::core

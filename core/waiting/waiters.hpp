#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>

#include "graph/graph.hpp"
#include "progress/progress_snapshot.hpp"

namespace orrery::core {

/// Which of the program's threads hold data, and which have been waiting for a while. From that it explains
/// stalls and finds cycles. Any thread may call it.
class Waiters {
 public:
  /// The node stays unfinished until `remove_hold`. A hold that a callback has taken has no thread.
  void add_hold(const Node& node, std::thread::id thread);
  void remove_hold(const Node& node);
  /// Whether some node waits for a release or for a counting event, which may take further submissions.
  bool may_await_program() const;
  /// The same, but a hold counts only if another node may be waiting for it. Call it while submitting.
  bool may_hold_up_others() const;
  bool caller_holds() const;
  void count_gates(int change) { gates_.fetch_add(change, std::memory_order_relaxed); }
  /// From now on any thread or callback may end a hold or begin a transfer, and a wait for all is one for
  /// tasks alone. The function counts the threads that may be the program's. Call it before any wait.
  void share_holds(std::function<std::size_t()> count_threads) { count_threads_ = std::move(count_threads); }
  bool shares_holds() const { return count_threads_ != nullptr; }
  /// Whether holds are shared with a thread that is not waiting, so that no deadlock is certain.
  bool has_free_thread() const;

  /// While it lives, the calling thread waits in `call` for that node, or else for all nodes.
  class Entry {
   public:
    Entry(Waiters& waiters, std::string_view call, const Node* awaited);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    Waiters& waiters_;
  };

  // Under the submission lock.

  /// How the calling thread waits for a hold of its own, in words; empty if it does not. If it does, it
  /// counts as waiting no longer, so that of several threads in one cycle only one gives up.
  std::string cycle(const Graph& graph);
  /// How tasks wait for each other through counting events, in words; empty if they do not.
  std::string cycle_of_tasks(const Graph& graph) const;
  void explain(const Graph& graph, ProgressSnapshot& progress_snapshot) const;

 private:
  struct Wait {
    std::string_view call;
    const Node* awaited;
  };

  mutable std::mutex mutex_;
  std::unordered_map<const Node*, std::thread::id> holds_;
  std::map<std::thread::id, Wait> waits_;
  std::atomic<int> gates_{0};
  std::function<std::size_t()> count_threads_;
};

}  // namespace orrery::core

#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "node/action.hpp"

namespace orrery::core {

class ThreadTeam;

/// The engine as its own parts see it: it takes the nodes that have become ready or have finished, and passes
/// them on. Any thread may call it.
class Dispatcher {
 public:
  /// Dispatches ready nodes for a caller that is no worker or that holds a lock, and recycles `finished`.
  virtual void start(NodeList& ready, NodeList& finished) = 0;
  /// For a task that becomes ready without being dispatched, because its worker has claimed it.
  virtual void note_ready(Node& task) = 0;
  /// For such a task, if it needs turns on its data: takes them all, or returns false.
  virtual bool take_turns(Node& task) = 0;
  virtual void give_back_turns(Node& task) = 0;
  /// Runs a task whose operands are on the host. `bindings` is room to work in.
  virtual FailurePtr run_on_host(Node& task, const Worker& worker, std::vector<detail::Binding>& bindings,
                                 ThreadTeam* thread_team) const = 0;
  /// Finishes the node, adds it to `finished`, and starts the successors that it releases. Unless `kept` is
  /// null, it may receive one of those successors, which the worker must then run itself.
  virtual void retire(Node& node, const FailurePtr& failure, WorkerId worker, NodeList& finished,
                      Node** kept) = 0;
  /// A finished node counts against the window, and holds up waits, until it is recycled.
  virtual void recycle(NodeList& finished) = 0;
  /// Takes back a node that was parked while its data moved.
  virtual void resume(Node& node) = 0;
  /// The number of nodes so far.
  virtual std::uint64_t submitted() const = 0;

  /// Whether some thread has put off starting ready nodes until it has released a lock.
  bool has_deferred_nodes() const { return deferring_threads_ != 0; }

 protected:
  ~Dispatcher() = default;

 private:
  friend class Deferral;

  std::atomic<int> deferring_threads_{0};
};

}  // namespace orrery::core

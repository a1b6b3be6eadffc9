#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/frame.hpp"
#include "node/node_pool.hpp"

namespace orrery::core {

class Recorder;

/// The order among nodes, inferred from their access modes, and the pool that they come from.
/// It knows nothing of where data lies or who runs what.
class Graph {
 public:
  /// Before the first node.
  void tell(Recorder* recorder) { recorder_ = recorder; }

  // Under the submission lock.

  /// A node from the pool, with room for its arguments and its operands. Fill it in, then `link` it.
  Node& take(std::size_t operands, std::size_t argument_bytes);
  /// Returns a node that will not be linked after all.
  static void untake(Node& node) { NodePool::untake(node); }
  /// Between readers and commuting tasks there must be a node in `Mode::fence`, which takes the place of an
  /// edge from each of the former to each of the latter.
  static bool needs_fence(const Access& access);
  /// Numbers the node and gives it its operands.
  void number(Node& node, std::span<const Access> accesses);
  /// Orders the node after the earlier users of its data, and after `also_after`. Returns true if it is
  /// ready. Otherwise it belongs to whoever finishes its last predecessor, from that moment.
  bool link(Node& node, std::span<const NodeRef> also_after);
  /// Likewise, for a child that the frame admits. It follows the users of data that it commutes on.
  bool link_child(Node& node, std::span<const NodeRef> also_after, Frame& frame);
  /// In the order of submission.
  std::vector<Node*> unfinished() const;

  // From any thread.

  /// Marks the node finished, and appends the successors that this makes ready.
  static void finish(Node& node, NodeList& ready);
  /// Empties a list of finished nodes into the pool. Returns the new `recycled()`.
  std::uint64_t recycle(NodeList& finished) { return pool_.recycle(finished); }
  std::uint64_t submitted() const { return submitted_.load(std::memory_order_acquire); }
  std::uint64_t recycled() const { return pool_.recycled(); }

 private:
  void follow(Node& node, NodeRef predecessor);
  void follow_users(Node& node, Operand& operand, Order& order);
  /// Attaches the edges from `predecessors_`. Something else is to lower `pending` by `holds`.
  bool attach_all(Node& node, std::int32_t holds);

  std::vector<Node*> predecessors_;
  Recorder* recorder_ = nullptr;
  /// For the recorder: the serials of those and of the finished ones.
  std::vector<std::uint64_t> causes_;
  std::atomic<std::uint64_t> submitted_{0};
  NodePool pool_;
};

}  // namespace orrery::core

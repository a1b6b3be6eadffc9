#pragma once

#include <any>
#include <atomic>
#include <functional>
#include <span>
#include <vector>

#include "node/action.hpp"
#include "node/order.hpp"

namespace orrery::core {

/// What a task keeps once its kernel has submitted *children*. They take its place in the order: on its
/// operands they follow only the kernel and each other, and the task finishes when they all have.
///
/// A node of the graph, the *join*, waits for the kernel and for the children. The frame is the action of
/// both the task and the join, and lives until the join is ready. Use it under the submission lock.
class Frame final : public Action {
 public:
  /// What the children do with one operand of the task.
  struct Use {
    Order order;
    /// How children that could not keep the task's place have used the data. Later ones must follow those.
    Mode left = Mode::none;
  };

  /// The name of every join, whose argument is the address of its task.
  static const char* const join_name;

  /// The caller has numbered the join, and links nothing to it.
  Frame(Node& parent, Node& join_node);

  /// Of a task that is running, or that waits for its children. Null if it has submitted none.
  static Frame* of(const Node& task) { return static_cast<Frame*>(task.action); }
  /// The frame that a node is a child of, or null.
  static Frame* around(const Node& node) {
    return node.is_child() ? of(*node.join_edge().successor) : nullptr;
  }
  /// Null unless the node is a join.
  static Node* task_joined_by(const Node& node) {
    return node.name == join_name ? node.arguments_as<Node*>() : nullptr;
  }

  /// Null if the task does not have the data.
  Use* use_of(const Datum* datum);
  /// Whether a child of the running task could follow the users of its data, and those nodes, without
  /// waiting for something that waits for the task.
  static bool admits(const Node& task, std::span<const Access> accesses, std::span<const NodeRef> after,
                     const std::function<bool()>& may_hold_up_others);

  /// On the kernel's thread and with no lock, just before `end_kernel` or the task's failure.
  static void before_end_of_kernel(const Node& task) {
    if (const Frame* frame = of(task); frame != nullptr && frame->last_call) frame->last_call();
  }
  /// With no lock, once the kernel's outputs are settled. The frame may be gone as soon as `ready` is
  /// started, or a child finishes.
  void end_kernel(NodeList& ready);

  /// Lets each ancestor of the task finish that has only passed its place on to a single child, so that a
  /// chain of tail calls takes no memory. Returns how many ancestors remain.
  std::size_t drop_tail_callers(NodeList& ready) const;

  Node& task;
  Node& join;
  /// Those of the oldest ancestor, which is no child.
  std::uint64_t root_serial;
  Datum* weighed;
  std::uint32_t depth;
  /// The task or an ancestor keeps other tasks out of some data by holding its turn.
  bool holds_turns;
  /// The children that wait for the kernel to end.
  std::vector<Node*> held;
  /// For the layer that splits data. Both are dropped when the kernel ends.
  std::any remark;
  std::function<void()> last_call;

 private:
  void hand_over_to(Node& child, NodeList& ready) const;

  /// One for each operand, made on first use.
  std::vector<Use> uses_;
  std::atomic<bool> has_ended_{false};
};

/// The data that a running task's time counts for, or null.
Datum* weighed_by(const Node& task);

}  // namespace orrery::core

#pragma once

#include <functional>
#include <source_location>
#include <span>
#include <type_traits>

#include "engine/engine.hpp"

namespace orrery::core {

/// A node for an `Action`.
struct InternalTask {
  Action* action;
  const char* name;
  std::source_location site;
  std::span<const Access> accesses;
  int priority = 0;
  std::span<const NodeRef> after;
  /// See `Node::awaits`; null if it waits for nothing but its data.
  Awaited (*awaits)(const Node&) = nullptr;
};

/// Holds the submission lock, so that a task and its transfers enter the graph together. Those that are ready
/// start when it is destroyed. On the thread of a kernel, the nodes are that task's children; see `Frame`.
class Submission {
 public:
  /// The caller has waited for room in the window, if it may wait.
  explicit Submission(Engine& engine);
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;
  ~Submission();

  /// `places` comes from `Engine::check`.
  NodeRef add(const detail::Task& task, Places places);
  /// Likewise, for a task that has no links, and that also follows this node.
  NodeRef add_after(const detail::Task& task, Places places, NodeRef predecessor);
  /// Adds a node that has the task's place in the order, and fails for this cause.
  NodeRef add_failed(const detail::Task& task, const std::exception_ptr& cause);

  NodeRef add(const InternalTask& internal_task) { return add(internal_task, {}); }
  template <class Arguments>
    requires std::is_trivially_copyable_v<Arguments>
  NodeRef add_with(const InternalTask& internal_task, const Arguments& arguments) {
    return add(internal_task, std::as_bytes(std::span{&arguments, 1}));
  }

  /// The frame of the task that is submitting, which is made on first use.
  Frame& frame();
  /// Whether a child with these accesses can take its parent's place in the order.
  bool admits(std::span<const Access> accesses, std::span<const NodeRef> after = {}) const;
  /// As `admits`, and remembers a refusal: the later children that must follow this one are refused too.
  /// The caller submits a refused child with no `Ordering::nested`.
  bool keeps_place(const char* name, std::source_location site, std::span<const Access> accesses,
                   std::span<const NodeRef> after = {});

  /// Lets a gate that a counting event has kept closed go on.
  void open(Node& gate);

  /// Calls `change()` while the node cannot become ready. Returns false, with no call, if it is too late for
  /// that.
  bool while_blocked(Node& node, const std::function<void()>& change);

 private:
  NodeRef add(const InternalTask& internal_task, std::span<const std::byte> arguments);
  NodeRef link(Node& node, std::span<const Access> accesses, std::span<const NodeRef> after) {
    return parent_ == nullptr ? link_in_order(node, accesses, after) : link_child(node, accesses, after);
  }
  NodeRef link_in_order(Node& node, std::span<const Access> accesses, std::span<const NodeRef> after);
  NodeRef link_child(Node& node, std::span<const Access> accesses, std::span<const NodeRef> after);
  /// See `Graph::needs_fence`.
  void add_fence(const Node& node, Datum& datum);
  Node& take(const detail::Task& task, Places places);
  Node& take(const InternalTask& internal_task, std::span<const std::byte> arguments);
  NodeRef link_after_gates(Node& node, const detail::Task& task);
  void loosen(Datum& datum);
  void make_take_turns(Node& user, Operand& operand);

  Engine& engine_;
  /// The task whose kernel is submitting, if any.
  Node* parent_;
  NodeList ready_;
};

}  // namespace orrery::core

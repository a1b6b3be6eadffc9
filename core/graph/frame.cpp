#include "graph/frame.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "data/datum.hpp"

namespace orrery::core {
namespace {

bool excludes_others(Mode mode) { return includes(mode, Mode::write) || mode == Mode::fence; }

/// Whether any of the targets is the task, or cannot finish before it.
bool any_waits_for(const Node& task, const std::vector<const Node*>& targets) {
  std::unordered_set<const Node*> seen{&task};
  for (std::vector<const Node*> open{&task}; !open.empty();) {
    const Node* node = open.back();
    open.pop_back();
    if (std::ranges::find(targets, node) != targets.end()) return true;
    const auto reach = [&](const Node* next) {
      if (next != nullptr && seen.insert(next).second) open.push_back(next);
    };
    reach(Frame::task_joined_by(*node));
    for (const Edge* edge = node->successors.load(std::memory_order_acquire); edge != nullptr;
         edge = edge->next)
      reach(edge->successor);
  }
  return false;
}

/// A task that the models have placed may have been stolen, and then its serial tells nothing.
std::uint64_t place_in_program(const Node& root) { return root.is_placed() ? 0 : root.serial; }

bool has_nested(const Node& child, const Datum* datum) {
  return std::ranges::any_of(child.operands, [datum](const Operand& operand) {
    return operand.datum == datum && operand.order == Ordering::nested;
  });
}

bool is_deletion(const Node& node) {
  return node.kernel == nullptr && node.operands.size() == 1 && node.operands[0].discards() &&
         node.operands[0].order == Ordering::after_all;
}

}  // namespace

const char* const Frame::join_name = "end of the children";

Datum* weighed_by(const Node& task) {
  if (task.weighed_operand == Node::weighs_as_parent) return Frame::around(task)->weighed;
  return task.weighed_operand != 0 ? task.operands[task.weighed_operand - 1].datum : nullptr;
}

Frame::Frame(Node& parent, Node& join_node)
    : task{parent},
      join{join_node},
      root_serial{place_in_program(parent)},
      weighed{weighed_by(parent)},
      depth{1},
      holds_turns{parent.turns != Node::Turns::none} {
  if (const Frame* outer = around(task)) {
    root_serial = outer->root_serial;
    depth += outer->depth;
    holds_turns = outer->holds_turns;
  }
  task.action = join.action = this;
  join.pending.store(1, std::memory_order_relaxed);
}

Frame::Use* Frame::use_of(const Datum* datum) {
  const Operand* operand = std::ranges::find(task.operands, datum, &Operand::datum);
  if (operand == task.operands.end()) return nullptr;
  uses_.resize(task.operands.size());
  return &uses_[operand - task.operands.begin()];
}

bool Frame::admits(const Node& task, std::span<const Access> accesses, std::span<const NodeRef> after,
                   const std::function<bool()>& may_hold_up_others) {
  Frame* const frame = of(task);
  std::vector<const Node*> strangers;
  const auto consider = [&](NodeRef user) {
    const bool is_sibling = user.unfinished() && frame != nullptr && user.node->is_child() &&
                            user.node->join_edge().successor == &frame->join;
    if (!is_sibling && user.unfinished()) strangers.push_back(user.node);
  };
  std::ranges::for_each(after, consider);
  for (const Access& access : accesses) {
    const Order& order = access.datum->order;
    if (access.order == Ordering::nested) {
      const Mode left = frame != nullptr ? frame->use_of(access.datum)->left : Mode::none;
      if (excludes_others(left) || (left != Mode::none && excludes_others(access.mode))) return false;
    } else if (access.order == Ordering::none || order.is_loose) {
      return false;
    } else if (access.mode != Mode::scratch && access.mode != Mode::reduce) {
      consider(order.writer);
      if (excludes_others(access.mode) || order.readers_commute)
        std::ranges::for_each(order.readers, consider);
    }
  }
  if (strangers.empty()) return true;

  // No edge shows who waits for a turn, nor what a node waits for through an event, the program or another
  // rank.
  const Frame* const known = frame != nullptr ? frame : around(task);
  if (task.turns != Node::Turns::none || (known != nullptr && known->holds_turns)) return false;
  const std::uint64_t root = known != nullptr ? known->root_serial : place_in_program(task);
  const auto is_later_call = [root](const Node* node) { return !node->is_child() && node->serial > root; };
  return std::ranges::none_of(strangers, is_later_call) && !may_hold_up_others() &&
         !any_waits_for(task, strangers);
}

void Frame::end_kernel(NodeList& ready) {
  last_call = nullptr;
  remark.reset();
  uses_ = std::vector<Use>{};
  has_ended_.store(true, std::memory_order_release);
  for (Node* child : std::exchange(held, {})) {
    if (child->pending.fetch_sub(1, std::memory_order_acq_rel) == 1) ready.push(*child);
  }
  if (Node& last = join; last.pending.fetch_sub(1, std::memory_order_acq_rel) == 1) ready.push(last);
}

std::size_t Frame::drop_tail_callers(NodeList& ready) const {
  // A kernel that still runs counts as one, and so does the ancestor of the task.
  const auto has_one_left = [](const Frame* frame) {
    return frame != nullptr && frame->join.pending.load(std::memory_order_acquire) == 1;
  };
  std::size_t ancestors = 0;
  for (const Frame* heir = this; const Frame* caller = around(heir->task);) {
    const bool may_move = heir == this || heir->has_ended_.load(std::memory_order_acquire);
    if (may_move && has_one_left(caller) && has_one_left(around(caller->task))) {
      caller->hand_over_to(heir->task, ready);
    } else {
      heir = caller;
      ++ancestors;
    }
  }
  return ancestors;
}

/// The child becomes a child of this task's parent, and gets this task's successors and its places in the
/// order.
void Frame::hand_over_to(Node& child, NodeList& ready) const {
  child.join_edge().successor = task.join_edge().successor;
  for (Edge* next = task.successors.exchange(nullptr); next != nullptr;) {
    Edge& edge = *std::exchange(next, next->next);
    if (&edge == &task.join_edge()) continue;
    const bool stays = is_deletion(*edge.successor) && !has_nested(child, edge.successor->operands[0].datum);
    std::atomic<Edge*>& list = (stays ? task : child).successors;
    edge.next = list.load();
    list.store(&edge);
  }
  for (const Operand& operand : task.operands) {
    if (!has_nested(child, operand.datum)) continue;
    const auto replace = [&](NodeRef& user) {
      if (user.serial == task.serial) user = {&child, child.serial};
    };
    replace(operand.datum->order.writer);
    std::ranges::for_each(operand.datum->order.readers, replace);
  }
  join.pending.store(0, std::memory_order_relaxed);
  ready.push(join);
}

}  // namespace orrery::core

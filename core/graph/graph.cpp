#include "graph/graph.hpp"

#include <algorithm>
#include <utility>

#include "data/datum.hpp"
#include "trace/recorder.hpp"

namespace orrery::core {
namespace {

/// Finished readers are forgotten when the list would grow, so it stays within twice the unfinished ones.
void add_reader(std::vector<NodeRef>& readers, NodeRef reader) {
  if (readers.size() == readers.capacity() && readers.size() >= 8) {
    std::erase_if(readers, [](NodeRef earlier) { return !earlier.unfinished(); });
    readers.reserve(2 * readers.size());
  }
  readers.push_back(reader);
}

Mode merge(Mode a, Mode b) {
  if (includes(a, Mode::fence) && includes(b, Mode::fence)) return std::min(a, b);
  // Any other use of the same data fixes the task's place in the order.
  return a != b && includes(a | b, Mode::commute) ? Mode::read_write : a | b;
}

/// Returns false if the predecessor has finished meanwhile.
bool attach(Node& predecessor, Edge& edge) {
  edge.next = predecessor.successors.load(std::memory_order_acquire);
  while (edge.next != predecessor.finished_mark()) {
    if (predecessor.successors.compare_exchange_weak(edge.next, &edge, std::memory_order_acq_rel))
      return true;
  }
  return false;
}

}  // namespace

Node& Graph::take(std::size_t operands, std::size_t argument_bytes) {
  Node& node = pool_.take(submitted_.load(std::memory_order_relaxed));
  try {
    node.operands.reset(operands);
    node.argument_storage.reset((argument_bytes + sizeof(ArgumentUnit) - 1) / sizeof(ArgumentUnit));
  } catch (...) {
    untake(node);
    throw;
  }
  return node;
}

bool Graph::needs_fence(const Access& access) {
  const Order& order = access.datum->order;
  const Mode mode = access.mode == Mode::watch || access.mode == Mode::peek ? Mode::read : access.mode;
  return mode == (order.readers_commute ? Mode::read : Mode::commute) && !order.readers.empty() &&
         access.order != Ordering::none && access.order < Ordering::covered;
}

void Graph::number(Node& node, std::span<const Access> accesses) {
  node.serial = submitted_.load(std::memory_order_relaxed) + 1;
  submitted_.store(node.serial, std::memory_order_release);
  node.successors.store(nullptr, std::memory_order_relaxed);
  for (std::size_t position = 0; position < accesses.size(); ++position) {
    const Access& access = accesses[position];
    Mode mode = access.mode;
    Order& order = access.datum->order;
    if (order.newest_user == node.serial) {
      Operand& first = node.operands[order.newest_operand];
      first.mode = merge(first.mode, std::exchange(mode, Mode::none));
      first.order = std::max(first.order, access.order);
    } else {
      order.newest_user = node.serial;
      order.newest_operand = position;
    }
    node.operands[position] = {access.datum, mode, access.order, access.stays_on_host};
  }
}

void Graph::follow(Node& node, NodeRef predecessor) {
  if (recorder_ != nullptr && predecessor.serial != 0) causes_.push_back(predecessor.serial);
  if (!predecessor.unfinished() || predecessor.node->newest_successor == node.serial) return;
  predecessor.node->newest_successor = node.serial;
  predecessors_.push_back(predecessor.node);
}

[[gnu::always_inline]] inline void Graph::follow_users(Node& node, Operand& operand, Order& order) {
  const NodeRef self{&node, node.serial};
  if (operand.commutes() || order.is_loose) {
    operand.takes_turn = true;
    node.turns = std::max(node.turns, Node::Turns::awaited);
  }
  if (operand.order == Ordering::after_all) {
    for (const NodeRef user : order.unordered) follow(node, user);
  }
  if (operand.order == Ordering::none) {
    add_reader(order.unordered, self);
  } else if (operand.excludes_others() && !operand.commutes()) {
    // The readers already follow the last writer.
    if (order.readers.empty()) follow(node, order.writer);
    for (const NodeRef reader : order.readers) follow(node, reader);
    order.readers.clear();
    order.writer = self;
  } else {
    follow(node, order.writer);
    add_reader(order.readers, self);
    order.readers_commute = operand.commutes();
  }
}

[[gnu::always_inline]] inline bool Graph::attach_all(Node& node, std::int32_t holds) {
  node.pending.store(static_cast<std::int32_t>(predecessors_.size()) + holds + 1, std::memory_order_relaxed);
  std::int32_t settled = 1;
  for (std::size_t position = 0; position < predecessors_.size(); ++position) {
    node.edges[position].successor = &node;
    if (!attach(*predecessors_[position], node.edges[position])) ++settled;
  }
  return node.pending.fetch_sub(settled, std::memory_order_acq_rel) == settled;
}

bool Graph::link(Node& node, std::span<const NodeRef> also_after) {
  predecessors_.clear();
  for (const NodeRef predecessor : also_after) follow(node, predecessor);
  for (Operand& operand : node.operands) {
    if (operand.mode != Mode::none && operand.order != Ordering::covered)
      follow_users(node, operand, operand.datum->order);
  }
  if (recorder_ != nullptr) {
    recorder_->submitted(node, causes_);
    causes_.clear();
  }
  if (predecessors_.empty()) return true;
  node.edges.reset(predecessors_.size());
  return attach_all(node, 0);
}

bool Graph::link_child(Node& node, std::span<const NodeRef> also_after, Frame& frame) {
  predecessors_.clear();
  for (const NodeRef predecessor : also_after) follow(node, predecessor);
  bool follows_kernel = false;
  for (Operand& operand : node.operands) {
    if (operand.mode == Mode::none) continue;
    // A parent holds its turns until its children end, so children that took turns could wait for each other.
    if (operand.commutes()) operand.mode = Mode::read_write;
    const bool is_nested = operand.order == Ordering::nested;
    follows_kernel |= is_nested;
    follow_users(node, operand, is_nested ? frame.use_of(operand.datum)->order : operand.datum->order);
  }
  if (recorder_ != nullptr) {
    if (follows_kernel) causes_.push_back(frame.task.serial);
    recorder_->submitted(node, causes_);
    recorder_->depends(frame.join, node.serial);
    causes_.clear();
  }
  node.edges.reset(predecessors_.size() + 1);
  node.join_edge() = {&frame.join, nullptr};
  node.successors.store(&node.join_edge(), std::memory_order_relaxed);
  frame.join.pending.fetch_add(1, std::memory_order_relaxed);
  if (follows_kernel) frame.held.push_back(&node);
  return attach_all(node, follows_kernel ? 1 : 0);
}

std::vector<Node*> Graph::unfinished() const {
  std::vector<Node*> found = pool_.unfinished();
  std::ranges::sort(found, {}, &Node::serial);
  return found;
}

void Graph::finish(Node& node, NodeList& ready) {
  // The list has the newest successor first; `ready` gets them in submission order.
  Node* released = nullptr;
  for (Edge* edge = node.successors.exchange(node.finished_mark(), std::memory_order_acq_rel);
       edge != nullptr;) {
    Node& successor = *edge->successor;
    edge = edge->next;         // Once released, the successor and its edges may be recycled.
    __builtin_prefetch(edge);  // No load can pass the decrement.
    if (successor.pending.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      successor.next = std::exchange(released, &successor);
      for (std::size_t offset = cache_line; offset < sizeof(Node); offset += cache_line)
        __builtin_prefetch(reinterpret_cast<const std::byte*>(&successor) + offset);
    }
  }
  while (released != nullptr) ready.push(*std::exchange(released, released->next));
}

}  // namespace orrery::core

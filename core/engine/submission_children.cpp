// How the nodes that a kernel submits take its task's place in the order.

#include <fmt/format.h>

#include <algorithm>

#include "engine/submission.hpp"
#include "support/messages.hpp"
#include "trace/recorder.hpp"

namespace orrery::core {
namespace {

/// Children run first, so that a tree is walked depth first and stays small. One generation in so many waits
/// its turn, or a task that submits itself for ever would keep its worker from all others.
constexpr std::uint32_t generations_between_turns = 256;
constexpr std::size_t fewest_frames_between_drops = 64;

/// Such data is current only in the parent's place, so the access cannot move to the end of the order.
bool is_bound_to_parent(const Access& access) {
  const Datum& datum = *access.datum;
  return access.order == Ordering::nested &&
         (datum.has_owner || datum.member != nullptr || datum.is_stand_in);
}

/// Nothing can see when data is freed.
bool only_frees(std::span<const Access> accesses) {
  return accesses.size() == 1 && accesses[0].mode == Mode::discard &&
         accesses[0].order == Ordering::after_all;
}

const Operand* operand_of(const Node& task, const Datum* datum) {
  const Operand* operand = std::ranges::find(task.operands, datum, &Operand::datum);
  return operand != task.operands.end() ? operand : nullptr;
}

/// The task or an ancestor whose result one of the accesses changes; null if there is none.
const Node* ancestor_that_writes(const Node& task, std::span<const Access> accesses) {
  for (const Node* ancestor = &task;; ancestor = &Frame::around(*ancestor)->task) {
    for (const Access& access : accesses) {
      const Operand* operand = operand_of(*ancestor, access.datum);
      if (operand != nullptr && operand->writes() && includes(access.mode, Mode::write) &&
          access.order != Ordering::after_all)
        return ancestor;
    }
    if (!ancestor->is_child()) return nullptr;
  }
}

}  // namespace

Frame& Submission::frame() {
  Node* const task = parent_;
  if (Frame* known = Frame::of(*task)) return *known;
  Node& join = take({.name = Frame::join_name, .site = task->site}, std::as_bytes(std::span{&task, 1}));
  engine_.graph_.number(join, {});
  if (Recorder* recorder = engine_.recorder()) recorder->submitted(join, {&task->serial, 1});
  Frame& made = *new Frame{*task, join};
  // The walk is as long as the ancestors are many, so this keeps its cost for each frame constant.
  if (engine_.frames_until_drop_-- == 0)
    engine_.frames_until_drop_ = std::max(fewest_frames_between_drops, made.drop_tail_callers(ready_));
  return made;
}

bool Submission::admits(std::span<const Access> accesses, std::span<const NodeRef> after) const {
  return Frame::admits(*parent_, accesses, after,
                       [this] { return engine_.waits_.waiters().may_hold_up_others(); });
}

bool Submission::keeps_place(const char* name, std::source_location site, std::span<const Access> accesses,
                             std::span<const NodeRef> after) {
  const Node& parent = *parent_;
  if (admits(accesses, after)) return true;
  for (const Access& access : accesses) {
    if (operand_of(parent, access.datum) == nullptr) continue;
    Mode& left = frame().use_of(access.datum)->left;
    left = left | (includes(access.mode, Mode::write) ? Mode::write : Mode::read);
  }
  if (const Node* ancestor =
          engine_.has_warned_of_child_ ? nullptr : ancestor_that_writes(parent, accesses)) {
    engine_.has_warned_of_child_ = true;
    warn(
        fmt::format("task '{}' ({}) cannot take the place of '{}', which it comes from. It runs after the "
                    "tasks submitted so "
                    "far, so those do not see its result. To avoid that, let each task that submits others "
                    "have all their "
                    "data as its operands, except data that it creates, and let those wait for no event",
                    name, place_in_source(site), ancestor->name));
  }
  return false;
}

NodeRef Submission::link_child(Node& node, std::span<const Access> accesses, std::span<const NodeRef> after) {
  if (only_frees(accesses)) return link_in_order(node, accesses, after);
  const auto is_nested = [](const Access& access) { return access.order == Ordering::nested; };
  // Whoever submits a bound access has asked `keeps_place` already. A derived task has no other place.
  const bool must_stay = std::ranges::any_of(
      accesses, node.kernel != nullptr && node.role != detail::Role::user ? +is_nested : is_bound_to_parent);
  const bool stays =
      must_stay || (node.role == detail::Role::hint ? admits(accesses, after)
                                                    : keeps_place(node.name, node.site, accesses, after));
  if (!stays) {
    std::vector<Access> in_order{accesses.begin(), accesses.end()};
    for (Access& access : in_order) {
      if (is_nested(access)) access.order = Ordering::implicit;
    }
    return link_in_order(node, in_order, after);
  }
  Frame& around = frame();
  for (const Access& access : accesses) {
    if (Graph::needs_fence(access)) add_fence(node, *access.datum);
  }
  node.length = around.depth % generations_between_turns != 0 ? Node::eager_child : Node::patient_child;
  if (node.kernel != nullptr) node.weighed_operand = around.weighed != nullptr ? Node::weighs_as_parent : 0;
  engine_.graph_.number(node, accesses);
  engine_.memories_.directory.announce(node);
  if (engine_.graph_.link_child(node, after, around)) ready_.push(node);
  return {&node, node.serial};
}

}  // namespace orrery::core

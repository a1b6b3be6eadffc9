#include "graph/exclusion.hpp"

#include "data/datum.hpp"

namespace orrery::core {

bool Exclusion::enter(Node& task) {
  if (task.commuting == Node::Commuting::entered) return true;
  const std::scoped_lock lock{mutex_};
  return try_enter(task);
}

bool Exclusion::try_enter(Node& task) {
  for (const Operand& operand : task.operands) {
    if (!operand.commutes() || !operand.datum->turn.taken) continue;
    operand.datum->turn.waiting.push(task);
    return false;
  }
  for (const Operand& operand : task.operands) {
    if (operand.commutes()) operand.datum->turn.taken = true;
  }
  task.commuting = Node::Commuting::entered;
  return true;
}

void Exclusion::leave(const Node& task, NodeList& ready) {
  const std::scoped_lock lock{mutex_};
  for (const Operand& operand : task.operands) {
    if (operand.commutes()) operand.datum->turn.taken = false;
  }
  for (const Operand& operand : task.operands) {
    Turn& turn = operand.datum->turn;
    while (operand.commutes() && !turn.taken && turn.waiting.size != 0) {
      if (Node& next = *turn.waiting.pop(); try_enter(next)) ready.push(next);
    }
  }
}

}  // namespace orrery::core

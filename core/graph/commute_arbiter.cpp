#include "graph/commute_arbiter.hpp"

#include <algorithm>

#include "data/datum.hpp"

namespace orrery::core {

namespace {

int& holders_like(const Operand& operand) {
  return operand.excludes_others() ? operand.datum->turn.writers : operand.datum->turn.readers;
}

bool is_taken(const Operand& operand) {
  const Turn& turn = operand.datum->turn;
  return turn.writers != 0 || (operand.excludes_others() && turn.readers != 0);
}

bool first_may_have(const Datum& datum) {
  return datum.turn.waiting.size != 0 &&
         !is_taken(*std::ranges::find(datum.turn.waiting.first->operands, &datum, &Operand::datum));
}

}  // namespace

bool CommuteArbiter::enter(Node& task) {
  if (task.turns == Node::Turns::held) return true;
  const std::scoped_lock lock{mutex_};
  return try_enter(task, nullptr);
}

bool CommuteArbiter::enter_if_free(Node& task) {
  const std::scoped_lock lock{mutex_};
  const auto is_contested = [](const Operand& operand) {
    return operand.takes_turn && (is_taken(operand) || operand.datum->turn.waiting.size != 0);
  };
  return std::ranges::none_of(task.operands, is_contested) && try_enter(task, nullptr);
}

bool CommuteArbiter::try_enter(Node& task, const Turn* called) {
  for (const Operand& operand : task.operands) {
    if (!operand.takes_turn) continue;
    // A reader does not overtake the queue, or a writer in it might never have its turn.
    Turn& turn = operand.datum->turn;
    if (!is_taken(operand) && (turn.readers == 0 || turn.waiting.size == 0 || &turn == called)) continue;
    turn.waiting.push(task);
    return false;
  }
  for (const Operand& operand : task.operands) {
    if (operand.takes_turn) ++holders_like(operand);
  }
  task.turns = Node::Turns::held;
  return true;
}

void CommuteArbiter::leave(const Node& task, NodeList& ready) {
  const std::scoped_lock lock{mutex_};
  for (const Operand& operand : task.operands) {
    if (operand.takes_turn) --holders_like(operand);
  }
  for (const Operand& operand : task.operands) {
    Turn& turn = operand.datum->turn;
    while (operand.takes_turn && first_may_have(*operand.datum)) {
      if (Node& next = *turn.waiting.pop(); try_enter(next, &turn)) ready.push(next);
    }
  }
}

void CommuteArbiter::force(const Operand& operand) {
  const std::scoped_lock lock{mutex_};
  ++holders_like(operand);
}

}  // namespace orrery::core

#pragma once

#include <mutex>

#include "node/order.hpp"

namespace orrery::core {

/// Keeps a writer apart from other users of its data where the order does not: among tasks that commute, and
/// on data that some node has used out of order. A ready node takes all its turns or none, so there is no
/// deadlock. Any thread may call it.
class CommuteArbiter {
 public:
  /// Returns false if the task must wait; `leave` then gives it back.
  bool enter(Node& task);
  /// Likewise, but the task does not wait.
  bool enter_if_free(Node& task);
  /// Appends the tasks that have entered in its place.
  void leave(const Node& task, NodeList& ready);
  /// Gives a turn at once, whoever else has it.
  void force(const Operand& operand);

 private:
  /// `called` is the turn from whose queue the task comes, if any.
  static bool try_enter(Node& task, const Turn* called);

  std::mutex mutex_;
};

}  // namespace orrery::core

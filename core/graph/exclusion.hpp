#pragma once

#include <mutex>

#include "graph/node.hpp"

namespace orrery::core {

/// Lets ready tasks that commute on the same data run in any order, but one at a time. A task takes all such
/// data or none, so there is no deadlock. Any thread may call it.
class Exclusion {
 public:
  /// Returns false if the task must wait; `leave` then gives it back.
  bool enter(Node& task);
  /// Appends the tasks that have entered in its place.
  void leave(const Node& task, NodeList& ready);

 private:
  static bool try_enter(Node& task);

  std::mutex mutex_;
};

}  // namespace orrery::core

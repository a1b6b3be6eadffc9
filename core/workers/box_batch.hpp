#pragma once

#include <vector>

#include "memory/memories.hpp"

namespace orrery::core {

/// Box tasks that an accelerator is to do in one launch.
class BoxBatch {
 public:
  BoxBatch(Memories& memories, DeviceId device) : memories_{memories}, device_{device} {}

  /// Whether the task touches no entry that those so far write, and writes none that they read.
  bool admits(const Node& task) const;
  /// The task has begun. A merge into a destination with no contents is a copy. Returns the bytes that it
  /// moves.
  std::size_t add(const Node& task, bool destination_has_contents);
  std::size_t size() const { return tasks_.size(); }
  /// Leaves the batch empty.
  Event launch(int stream, std::span<const Event> after);

 private:
  detail::Binding binding_of(const Operand& operand) const;

  Memories& memories_;
  DeviceId device_;
  std::vector<const Node*> tasks_;
  std::vector<StridedCopy> copies_;
};

}  // namespace orrery::core

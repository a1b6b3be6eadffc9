#pragma once

#include <vector>

#include "data/datum.hpp"

namespace orrery::core {

/// The arguments of a task that puts data together from boxes. Its first operand is the source, and its last
/// the destination. It runs where its data lies, whatever the policy, and only the box crosses a link.
struct BoxTask {
  enum class Kind : std::uint8_t {
    /// In the role of a copy.
    copy,
    /// Combines the whole source into the whole destination, which counts as the identity if it is unwritten.
    merge,
    /// In the role of a copy, with one operand: puts the identity where entries are flawed. If there is
    /// poison
    /// within `target`, it stays, and the merge that follows fails.
    fill,
  };

  Kind kind;
  /// Each is in the indexes of its own operand.
  Box source;
  Box target;
  /// If false, later tasks will write all the destination's other entries.
  bool keeps_rest = true;
  const detail::Reducer* reducer = nullptr;
  /// Where the next task on the destination may run.
  Places users = on_cpus;

  bool operator==(const BoxTask&) const = default;
};

extern const detail::Kernel box_kernel;

inline bool is_box_task(const Node& node) { return node.kernel == &box_kernel; }
inline Operand& box_source(const Node& task) { return task.operands[0]; }
inline Operand& box_destination(const Node& task) { return task.operands[task.operands.size() - 1]; }

// The predecessors of the task must have finished, or have been issued by the calling pipeline.

/// If false, the task changes at most the flaws of its destination, and needs its operands nowhere.
bool changes_entries(const Node& task);
/// Whether an accelerator can do the task's work, as far as the layouts and the operator go.
bool is_strided(const Node& task);
/// Appends that work. `like` has the route, and what is summed.
void append_copies(const Node& task, detail::Binding from, detail::Binding to, const StridedCopy& like,
                   std::vector<StridedCopy>& copies);
/// Once a task in the role of a copy has succeeded: passes the source's flaws on to the destination.
void record_flaws(const Node& task);

}  // namespace orrery::core

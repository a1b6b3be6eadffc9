#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "flow/references.hpp"

namespace orrery::api {

/// The calls that a kernel makes, as children of its task; see `core::Frame`.
///
/// The partition trees and the directory entries describe the end of the order, and not the task's place in
/// it. So a child uses its parent's operand as plain, local data. To use parts of an operand, the children
/// share a copy of it that has a partition tree of its own, and that is copied back when the kernel ends.
class Children {
 public:
  /// Nothing unless the calling thread runs the kernel of one of the flow's tasks.
  static std::optional<Children> of_caller(TaskFlow& flow) {
    core::Node* parent = core::NonBlockingScope::parent(flow.engine()).task;
    return parent != nullptr ? std::optional{Children{flow, *parent}} : std::nullopt;
  }

  /// Returns false if the task uses nothing of its parent's, or cannot take its parent's place. The caller
  /// then submits it as it would anywhere. Throws UsageError.
  bool submit(const detail::Task& task);
  /// Likewise: the access that a call other than a task is to make in place of the given one.
  std::optional<Access> redirect(const char* call, std::source_location site, Access access);
  /// Whether the data is the parent's operand, or a part of one.
  bool belongs_to_parent(const Datum& datum) const;
  /// Nothing if the data is to be split as it would be anywhere. Throws UsageError.
  std::optional<Parts> split(const Datum& whole, const Split& how);

 private:
  struct Copy {
    const core::Operand* operand;
    Reference datum;
    /// For each split that the program has made outside the task, the like of it in the copy.
    std::map<const Partition*, Parts> splits;
  };
  /// It is the frame's remark. The threads of a parallel task share it.
  struct Copies {
    std::recursive_mutex mutex;
    std::deque<Copy> all;
  };

  Children(TaskFlow& flow, core::Node& parent) : flow_{flow}, parent_{parent} {}

  /// The parent's operand that is this data, or that stands in for it. With a reducer, it may be an
  /// accumulator.
  const core::Operand* operand_for(const Datum& datum, const detail::Reducer* reducer = nullptr) const;
  /// The operand that the member is a part of, if a copy of that operand can have the same part.
  const core::Operand* operand_above(const Member& member) const;
  /// Changes the accesses to the parent's data. Returns false, and leaves them in any state, as `submit`
  /// does.
  bool translate(const char* name, std::source_location site, std::span<Access> accesses);
  std::shared_ptr<Copies> copies(bool makes_them);
  Copy* copy_of(const core::Operand& operand, bool makes_it);
  const Reference& part_of_copy(const Member& member, const core::Operand& operand);
  void copy_back(const Copy& copy) const;

  TaskFlow& flow_;
  core::Node& parent_;
};

}  // namespace orrery::api

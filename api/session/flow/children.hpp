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
/// share a copy of it that has a partition tree of its own, and that is copied back when the whole is next
/// needed.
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
    /// The operand has been written since it was copied here, and the reverse.
    bool is_stale = true;
    bool is_dirty = false;
  };
  /// It is the frame's remark.
  struct Copies {
    std::mutex mutex;
    std::deque<Copy> all;
  };

  /// How a child names its parent's operand: by the whole, by a part that was made outside the task, or by a
  /// part that the kernel has made.
  enum class Way : std::uint8_t { whole, part, part_of_copy };
  struct Cover {
    /// Null for other data.
    const core::Operand* operand = nullptr;
    Way way = Way::whole;
  };

  Children(TaskFlow& flow, core::Node& parent) : flow_{flow}, parent_{parent} {}

  /// The parent's operand that is this data, or that stands in for it. With a reducer, it may be an
  /// accumulator.
  const core::Operand* operand_for(const Datum& datum, const detail::Reducer* reducer = nullptr) const;
  /// The operand that the member is a part of, if a copy of that operand can have the same part.
  const core::Operand* operand_above(const Member& member) const;
  /// Changes the accesses to the parent's data. Returns false, and leaves them in any state, as `submit`
  /// does.
  bool translate(const char* name, std::source_location site, std::span<Access> accesses, bool awaits_event);
  bool keeps_place(const char* name, std::source_location site, std::span<const Access> accesses);
  /// Nothing if a child with this access, one of `all`, has no place among the children. Throws UsageError.
  std::optional<Cover> cover_of(const char* name, std::source_location site, const Access& access,
                                std::span<const Access> all);
  void apply(const Cover& cover, bool uses_copy, Access& access);
  bool is_first_user(const core::Operand& operand);
  /// The threads of a parallel task share the copies, so they submit one at a time.
  std::unique_lock<std::mutex> lock_out_team();
  std::shared_ptr<Copies> copies(bool makes_them);
  Copy* copy_of(const core::Operand& operand, bool makes_it);
  const Reference& part_of_copy(const Member& member, const core::Operand& operand);
  void copy_in(Copy& copy) const;
  void copy_back(Copy& copy) const;

  TaskFlow& flow_;
  core::Node& parent_;
};

}  // namespace orrery::api

#pragma once

#include <memory>
#include <vector>

#include "node/node.hpp"

namespace orrery::api {

/// A task that may be submitted any number of times. All those tasks share its values, but not its handles.
class RecordedTask : public std::enable_shared_from_this<RecordedTask> {
 public:
  /// What a task that repeats it needs to keep until it has been submitted.
  struct Repeat {
    std::shared_ptr<const RecordedTask> arguments;
    std::unique_ptr<const detail::Model> model;
    detail::Task task;
  };

  /// It moves from the task's arguments and model. The kernel must be repeatable.
  explicit RecordedTask(const detail::Task& task);
  RecordedTask(const RecordedTask&) = delete;
  RecordedTask& operator=(const RecordedTask&) = delete;
  ~RecordedTask();

  /// With no arguments and no model.
  const detail::Task& outline() const { return outline_; }
  /// The repeat must then stay in place.
  void fill(Repeat& repeat) const;
  /// Null unless the task is a repeat that has not been submitted.
  static std::shared_ptr<const RecordedTask> behind(const detail::Task& task);

 private:
  static const detail::Kernel repeat_kernel;
  /// A repeat's call, with the recorded task's own arguments.
  static detail::KernelCall redirect(detail::KernelCall call);

  detail::Task outline_;
  std::vector<core::Access> accesses_;
  mutable std::vector<core::ArgumentUnit> arguments_;
  std::shared_ptr<const detail::Model> model_;
};

}  // namespace orrery::api

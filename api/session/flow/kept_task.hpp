#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "data/box_task.hpp"
#include "flow/recorded_task.hpp"
#include "ownership/steps.hpp"

namespace orrery::api {

/// A repeat of a recorded task, or a box task, as a value that outlives its batch.
struct KeptTask {
  /// Nothing for any other kind of task.
  static std::optional<KeptTask> of(const mpi::TaskStep& step) {
    const detail::Task& task = *step.task;
    KeptTask kept{RecordedTask::behind(task),
                  {},
                  task,
                  {task.accesses.begin(), task.accesses.end()},
                  step.places.value_or(0)};
    if (task.kernel == &core::box_kernel) kept.box = *static_cast<const core::BoxTask*>(task.arguments);
    if (step.refusal || (!kept.recorded && !kept.box)) return std::nullopt;
    kept.outline.arguments = nullptr;
    kept.outline.accesses = {};
    kept.outline.model = nullptr;
    return kept;
  }

  /// Calls `use` with a task that has these accesses, and its own copy of the arguments.
  void with_task(std::span<const core::Access> given, const auto& use) const {
    RecordedTask::Repeat repeat{.task = outline};
    std::optional<core::BoxTask> copy = box;
    if (copy) {
      repeat.task.arguments = &*copy;
    } else {
      recorded->fill(repeat);
    }
    repeat.task.accesses = given;
    use(repeat.task);
  }

  std::shared_ptr<const RecordedTask> recorded;
  std::optional<core::BoxTask> box;
  /// With no arguments, accesses or model.
  detail::Task outline;
  std::vector<core::Access> accesses;
  /// None for a box task that has not been checked.
  core::Places places = 0;
};

}  // namespace orrery::api

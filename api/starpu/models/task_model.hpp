#pragma once

#include <starpu.h>

#include <orrery/task.hpp>
#include <ranges>

#include "descriptors/codelet.hpp"

namespace orrery::starpu {

inline constexpr double microseconds_per_second = 1e6;

struct Buffer {
  unsigned index;
  starpu_data_handle_t handle;
  starpu_data_access_mode mode;
};

/// Without those that the task leaves out.
inline auto buffers_of(const starpu_task& task) {
  const auto is_used = [&task](unsigned index) { return mode_of(task, index) != no_mode; };
  const auto buffer = [&task](unsigned index) {
    return Buffer{index, STARPU_TASK_GET_HANDLE(&task, index), mode_of(task, index)};
  };
  return std::views::iota(0U, buffer_count(task)) | std::views::filter(is_used) |
         std::views::transform(buffer);
}

/// What a `starpu_perfmodel` says of one task. It is incomplete until `describe` has been called.
class TaskModel final : public detail::Model {
 public:
  TaskModel(const starpu_perfmodel& model, starpu_task& task);

  /// Whether the engine, left to itself, would treat the tasks otherwise.
  static bool adds_anything(const starpu_perfmodel& model);

  /// Calls the program's functions for the size and the parameters, which may look at the data.
  void describe();
  /// For parameters that `describe` left out, since the data had no memory yet.
  void describe_with_operands();

  std::optional<double> cost(const Worker& worker, int variant) const noexcept override;
  /// In seconds, if the program has a function for that architecture.
  std::optional<double> cost(starpu_perfmodel_arch& arch, unsigned implementation) const;

 private:
  double chosen_size() const;
  void read_parameters();

  const starpu_perfmodel& model_;
  starpu_task& task_;
};

}  // namespace orrery::starpu

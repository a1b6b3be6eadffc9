#pragma once

#include <starpu.h>

#include <orrery/task.hpp>
#include <span>

namespace orrery::starpu {

inline constexpr double microseconds_per_second = 1e6;

std::span<const starpu_data_handle_t> handles_of(const starpu_task& task);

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

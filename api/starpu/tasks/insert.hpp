#pragma once

#include <starpu.h>

#include <optional>

#include "runtime/argument_list.hpp"

namespace orrery::starpu {

/// The words of an argument list that a task has no field for.
struct InsertExtras {
  std::optional<int> execute_on_node;
  starpu_data_handle_t execute_on_data = nullptr;
  std::optional<int> node_selection_policy;
  /// The list has nothing but data, values, a priority, flops and its place in the source.
  bool is_plain = true;
};

/// Fills the task from a list as `starpu_task_insert` takes it. From a list that `is_repeat`, the task takes
/// no values, dependencies or ownership. Throws UsageError.
InsertExtras read_arguments(starpu_task& task, starpu_codelet* codelet, ArgumentList& list,
                            bool is_repeat = false);

}  // namespace orrery::starpu

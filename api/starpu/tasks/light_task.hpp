#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "tasks/kernel.hpp"

namespace orrery::starpu {

/// An inserted task that only runs a codelet on data. The program has no pointer to it, so it needs no
/// `starpu_task` and `Job`, whose passing between cores would be most of its cost. It fits in the engine's
/// node, which has the rest. If anything asks for the task after all, it is filled in, and goes on like any
/// other.
struct LightTask {
  /// Takes the task's values.
  explicit LightTask(starpu_task& task);

  /// As a block of `malloc`'s, which the program may keep for as long as the task lives, or take over.
  void* values();
  void point_to(void* block);

  starpu_codelet* codelet;
  /// Set once it is ready.
  core::TaskView view;
  std::unique_ptr<Submitted> filled_in;
  std::uint32_t value_bytes : 31;
  std::uint32_t has_block : 1 = 0;
  /// The values, or a pointer to their block.
  std::array<std::byte, 20> storage;
};

/// The arguments are a `LightTask`.
extern const detail::Kernel light_task_kernel;

/// For a task of that kernel, which the calling thread runs or keeps from becoming ready.
Submitted& fill_in(core::TaskView view);

}  // namespace orrery::starpu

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
struct Sketch {
  /// Takes the task's values.
  explicit Sketch(starpu_task& task);

  void* values();

  starpu_codelet* codelet;
  /// Set once it is ready.
  core::Node* node = nullptr;
  std::unique_ptr<Submitted> filled_in;
  std::uint32_t value_bytes;
  /// The values if they fit, and otherwise a pointer to their block.
  std::array<std::byte, 20> storage;
};

/// The arguments are a `Sketch`.
extern const detail::Kernel sketch_kernel;

/// For a node of that kernel, which the calling thread runs or keeps from becoming ready.
Submitted& fill_in(const core::Node& node);

}  // namespace orrery::starpu

#pragma once

#include <optional>

#include "tasks/explicit_dependencies.hpp"

namespace orrery::starpu {

/// What remains to do for a submission that has ended. The program may already be changing the task.
struct Ending {
  std::shared_ptr<Tag> tag;
  void (*callback)(void*);
  void* argument;
  unsigned context;
  bool regenerates;
  bool is_left_to_us;
};

/// Before the task's successors are released. Gives nothing while it has an open end dependency.
std::optional<Ending> end_unless_held(Job& job);
/// After that: tells those that wait, calls back, and regenerates or destroys the task.
void end(std::shared_ptr<Job> job, Ending ending);

}  // namespace orrery::starpu

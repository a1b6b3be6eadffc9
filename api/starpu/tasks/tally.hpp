#pragma once

#include <functional>
#include <string_view>

namespace orrery::starpu {

/// For tasks outside the initial context: after `count_begun`, and before `count_ended`.
void count_begun_elsewhere();
void count_ended_elsewhere();
/// Never less than the truth.
int unfinished_in_initial_context();

/// Tasks that are ready or running.
void count_ready(int change);
/// Blocks until `done()`, which may come to hold at the end of any task.
void wait_for_endings(std::string_view call, const std::function<bool()>& done);
void wait_in_all_contexts(std::string_view call);
/// Blocks while more tasks are unfinished than the program's own limit, if it has set one.
void respect_submission_limit();

}  // namespace orrery::starpu

#pragma once

#include <functional>
#include <string_view>

namespace orrery::starpu {

/// Tasks that are ready or running.
void count_ready(int change);
/// Blocks until `done()`, which may come to hold at the end of any task.
void wait_for_endings(std::string_view call, const std::function<bool()>& done);
/// Blocks while more tasks are unfinished than the program's own limit, if it has set one.
void respect_submission_limit();

}  // namespace orrery::starpu

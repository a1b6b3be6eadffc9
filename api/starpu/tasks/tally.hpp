#pragma once

namespace orrery::starpu {

/// Tasks that are ready or running.
void count_ready(int change);
/// Blocks while more tasks are unfinished than the program's own limit, if it has set one.
void respect_submission_limit();

}  // namespace orrery::starpu

#pragma once

namespace orrery::starpu {

/// Blocks while more tasks are unfinished than the program's own limit, if it has set one.
void respect_submission_limit();

}  // namespace orrery::starpu

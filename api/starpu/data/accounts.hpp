#pragma once

namespace orrery::starpu {

/// Forgets what the program had counted against each memory node in an earlier run.
void reset_accounts();

}  // namespace orrery::starpu

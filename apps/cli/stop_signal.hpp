// SIGUSR1, by which a scheduler warns of the time limit.
#pragma once

namespace orrery::cli {

/// From now on the signal is only noted. Call it first of all, since it would otherwise end the process.
void catch_stop_signal();
/// Gives the signal its usual effect again, also if it has come already.
void release_stop_signal();
bool stop_signal_came();

}  // namespace orrery::cli

#pragma once

// The sessions of this process, and what becomes of them when it forks, exits or is ended.

#include <cstddef>

namespace orrery::api {

class Session;

/// From the end of a session's constructor until its destructor has finished its work.
void enrol(Session& session);
void withdraw(Session& session);
/// Destroys the session on a thread of its own. An exit with status 0 waits for that, and any other does not.
void destroy_in_background(Session& session);

/// Makes the next `exit` tell the sessions before it destroys any static that exists now. A session calls it
/// at its first task, since a static that owns the session does not yet exist while the session starts.
/// That many threads may exit at once.
void watch_exit(std::size_t threads);

/// Whether the process exits, and has destroyed the program's statics.
bool is_exit_ending();

/// Writes the traces for the last time, in a process that is about to end without destroying its runtimes.
void end_traces();

}  // namespace orrery::api

#pragma once

#include <unistd.h>

#include <cstdlib>

namespace orrery::mpi {

/// If the caller is the main thread, its `exit` will call the handler before it destroys any static, however
/// late that static is made. This rests on two rules: `exit` first destroys its caller's thread-local
/// objects, and a handler that is added meanwhile runs next.
template <void (*handler)(int status, void* unused)>
void call_first_at_exit() {
  struct Sentinel {
    ~Sentinel() { on_exit(handler, nullptr); }
  };
  if (gettid() != getpid()) return;
  [[maybe_unused]] static thread_local const Sentinel sentinel;
}

}  // namespace orrery::mpi
